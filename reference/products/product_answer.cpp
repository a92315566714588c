#include "reference/products/product_answer.hpp"

#include <cmath>

#include "reference/products/tile_cache.hpp"

namespace kcts {
namespace {

/// Which NaN an addition gives depends on the order of its operands, so all become the same one.
Bits rounded(DType dtype, double sum) { return encode(dtype, std::isnan(sum) ? NAN : sum); }

}  // namespace

Answer product_answer(const std::string& name, DType dtype, const GroupedProduct& product,
                      const std::optional<Shape>& shape) {
  const Products shared = std::make_shared<const GroupedProduct>(product);
  const auto defined = [=](Index i) { return rounded(dtype, shared->exact(shared->position(i))); };

  const auto tiles = std::make_shared<TileCache<Matrix<double>>>();
  const auto from_tile = [=](const GroupedProduct::Position& at) {
    if (shared->adds_nothing(at)) return shared->bias(at);
    const Tile tile = Tile::around(*shared, at);
    const Matrix<double>& sums = tiles->get(tile, [&] { return multiply(*shared, tile); });
    return shared->finished(at, sums.row(at.row - tile.rows.first)[at.col - tile.cols.first]);
  };
  const auto in_bulk = [=, width = format_of(dtype).bytes](Slice slice, std::byte* to) {
    for (Index i = 0; i < slice.count; ++i) {
      store_bits(to + i * width, width, rounded(dtype, from_tile(shared->position(slice.at(i)))));
    }
  };

  Answer answer{name, Tensor(dtype, shape.value_or(product.shape()), defined).with_slices(in_bulk),
                shared};
  if (product.splits_rows() || product.splits_cols()) {
    answer.is_unspecified = [=](Index i) { return shared->position(i).group == shared->groups(); };
  }
  return answer;
}

}  // namespace kcts
