#include "reference/products/tiles.hpp"

#include <algorithm>

#include "reference/numbers/bulk_rounding.hpp"
#include "reference/numbers/vectorised.hpp"

namespace kcts {

Tile Tile::around(const GroupedProduct& product, const GroupedProduct::Position& at) {
  const auto cut = [](Range whole, Index inside, Index most) {
    const Index first = inside - (inside - whole.first) % most;
    return Range{first, std::min(first + most, whole.end)};
  };
  const GroupedProduct::Extent whole = product.extent(at.group);
  return {at.group, cut(whole.rows, at.row, kMostRows), cut(whole.cols, at.col, kMostCols)};
}

void Panel::load(const GroupedProduct& product, const Tile& tile, Range block) {
  const bool is_a = side_ == Side::a;
  const GroupedProduct::Matrices& operand = is_a ? product.a() : product.b();
  const Range rows = is_a ? tile.rows : block;
  const Range cols = is_a ? block : tile.cols;
  values_.resize(is_a ? padded_rows(rows.size()) : rows.size(),
                 is_a ? cols.size() : padded_cols(cols.size()));

  const DType dtype = operand.tensor.dtype();
  const Index pitch = values_.cols * format_of(dtype).bytes;
  bytes_.assign(values_.rows * pitch, std::byte{0});
  for (Index i = 0; i < rows.size(); ++i) {
    operand.tensor.read({operand.element(tile.group, rows.first + i, cols.first), cols.size()},
                        &bytes_[i * pitch]);
  }
  decode_all(dtype, bytes_.data(), values_.cells);

  const Range lines = is_a ? rows : cols;
  factors_.resize(lines.size());
  for (Index i = 0; i < lines.size(); ++i) {
    factors_[i] = operand.factor(tile.group, lines.first + i, block.first);
  }
}

void Panel::widen(const Matrix<float>& from, std::span<const double> factors,
                  Matrix<double>& to) const {
  to.resize(from.rows, from.cols);
  vectorised([&, is_a = side_ == Side::a, rows = from.rows, cols = from.cols] {
    std::copy(from.cells.begin(), from.cells.end(), to.cells.begin());
    if (std::ranges::all_of(factors, [](double factor) { return factor == 1; })) return;
    const Index lines = std::ssize(factors);
    for (Index i = 0; i < (is_a ? lines : rows); ++i) {
      for (Index j = 0; j < (is_a ? cols : lines); ++j) to.row(i)[j] *= factors[is_a ? i : j];
    }
  });
}

Matrix<double> multiply(const GroupedProduct& product, const Tile& tile,
                        const std::function<void(const Panel&, const Panel&)>& inspect) {
  // Kept from tile to tile, since fresh pages cost more than a small product does.
  thread_local Panel a(Side::a);
  thread_local Panel b(Side::b);
  thread_local Matrix<double> scaled_a;
  thread_local Matrix<double> scaled_b;
  Matrix<double> sums;
  sums.resize(padded_rows(tile.rows.size()), padded_cols(tile.cols.size()));
  product.for_each_scale_block(product.extent(tile.group).depth, [&](Range block) {
    a.load(product, tile, block);
    b.load(product, tile, block);
    if (inspect) inspect(a, b);
    a.widen(a.values(), a.factors(), scaled_a);
    b.widen(b.values(), b.factors(), scaled_b);
    multiply_add(scaled_a, scaled_b, sums);
  });
  return sums;
}

}  // namespace kcts
