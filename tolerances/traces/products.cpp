// Matrix products. The quick look multiplies midpoints and radii, a tile at a time.
#include "reference/products/matrix.hpp"
#include "tolerances/traces/nodes.hpp"
#include "tolerances/traces/rules.hpp"
#include "tolerances/traces/sums.hpp"

namespace kcts::traces {
namespace {

constexpr Index kTileRows = 256;
constexpr Index kTileCols = 240;

/// The sizes of the step. Its `dtype` is the type of the operands in the matrix unit.
struct ProductShape {
  Index rows;
  Index depth;
  Index cols;
  bool is_b_transposed;  // so that it is [cols, depth]
  Index interval;        // the most terms that the unit adds before f32 takes over
  bool is_scaled;        // the operands are of that type only before a scaling

  explicit ProductShape(const Step& step)
      : rows(step.sizes.at(0)),
        depth(step.sizes.at(1)),
        cols(step.sizes.at(2)),
        is_b_transposed(step.sizes.at(3) != 0),
        interval(step.sizes.at(4)),
        is_scaled(step.sizes.at(5) != 0) {}
};

std::vector<Stage> stages_of(const Step& step, const ProductShape& shape,
                             const Architecture& arch) {
  std::optional<Stage> unit =
      step.is_integer() ? std::nullopt : matrix_stage(step.dtype, arch, shape.interval);
  if (!unit || !unit->matrix) return {{}};
  // A scale that is no power of two moves the terms against the steps of the unit.
  if (shape.is_scaled) --unit->matrix->alignment_bits;
  return {*unit, {}};
}

/// Part of an operand. A line is a row of a, or a column of b.
struct Piece {
  Matrix<double> value;
  Matrix<double> size;    // the largest magnitude in the interval
  Matrix<double> middle;  // these two are set only if `is_wide`
  Matrix<double> middle_size;
  bool is_wide = false;

  /// `slice_of` gives the elements of each row of the piece as it is stored, which may be across.
  template <class SliceOf>
  void load(const Node& node, Index rows, Index cols, bool is_across, SliceOf slice_of,
            Flags* flags_of_line, bool are_lines_rows) {
    for (Matrix<double>* matrix : {&value, &size, &middle, &middle_size})
      matrix->resize(rows, cols);
    const Scratch block;
    const Index step = is_across ? cols : 1;
    bool has_width = false;
    for (Index stored = 0; stored < (is_across ? cols : rows); ++stored) {
      const Slice slice = slice_of(stored);
      node.evaluate(slice, block);
      const Index first = is_across ? stored : stored * cols;
      const bool is_one_line = are_lines_rows != is_across;
      for (Index i = 0; i < slice.count; ++i) {
        const Number x = block[i];
        value.cells[first + i * step] = x.value;
        size.cells[first + i * step] = std::max(-x.low, x.high);
        middle.cells[first + i * step] = (x.low + x.high) / 2;
        has_width |= x.low != x.value || x.high != x.value;
        if (x.flags != 0) flags_of_line[is_one_line ? stored : i] |= x.flags;
      }
    }
    is_wide = has_width;
  }

  const Matrix<double>& sizes_of_middles() {
    std::ranges::transform(middle.cells, middle_size.cells.begin(),
                           [](double x) { return std::fabs(x); });
    return middle_size;
  }
};

class Product : public PagedNode {
 public:
  Product(const Step& step, const Nodes& operands, const Context& context,
          const ProductShape& shape)
      : PagedNode(step, {shape.rows, shape.cols, context.look == Look::quick ? kTileRows : 1,
                         context.look == Look::quick ? kTileCols : 1}),
        a_(*operands[0]),
        b_(*operands[1]),
        shape_(shape),
        look_(context.look),
        adder_(step, stages_of(step, shape, context.arch)) {}

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    const Index matrix = element / shape_.cols / shape_.rows;
    return {{&a_, {element / shape_.cols * shape_.depth, shape_.depth}},
            {&b_,
             {place_in_b(matrix, 0, element % shape_.cols), shape_.depth,
              shape_.is_b_transposed ? 1 : shape_.cols}}};
  }

  [[nodiscard]] std::optional<Number> combine(std::span<const Number> inputs) const override {
    const auto a = inputs.first(shape_.depth);
    const auto b = inputs.last(shape_.depth);
    std::vector<Number> terms(shape_.depth);
    for (Index k = 0; k < shape_.depth; ++k) {
      const bool is_exact = step().is_integer() && a[k].is_point() && b[k].is_point();
      terms[k] = is_exact ? Number::exact(a[k].low * b[k].low)
                          : Number::of(a[k].value * b[k].value, product_of(a[k], b[k]),
                                       (a[k].flags | b[k].flags) & kOpen);
    }
    if (look_ == Look::quick || shape_.is_scaled || step().is_integer() ||
        step().dtype == DType::f32)
      return adder_.sum(look_, terms);
    return adder_.closely(terms, [&, least = least_normal(step().dtype)](Index k, double value) {
      const double x = magnitude(a[k].range()).high;
      const double y = magnitude(b[k].range()).high;
      return Term{value, std::max(x, least) * std::max(y, least), std::min(x, y) < least};
    });
  }

 private:
  [[nodiscard]] Index place_in_b(Index matrix, Index k, Index col) const {
    return matrix * shape_.depth * shape_.cols +
           (shape_.is_b_transposed ? col * shape_.depth + k : k * shape_.cols + col);
  }

  void compute(const Tile& tile, std::span<Number> numbers) const override {
    const Index first = (tile.matrix * shape_.rows + tile.top) * shape_.cols + tile.left;
    if (look_ == Look::close) {
      numbers[0] = from_inputs(first);
      return;
    }
    std::array<Matrix<double>, 4> sums;
    for (Matrix<double>& matrix : sums) matrix.resize(tile.rows, tile.cols);
    std::vector<Flags> of_row(tile.rows);
    std::vector<Flags> of_col(tile.cols);
    multiply(tile, sums, of_row.data(), of_col.data());
    const auto& [value, size, middle, radius] = sums;
    // Products that f32 does not hold are rounded, or fused.
    const double rounding = step().dtype == DType::f32 || shape_.is_scaled ? kRounding : 0;
    RecentLeeway recent(adder_, shape_.depth);
    for (Index row = 0, i = 0; row < tile.rows; ++row) {
      for (Index col = 0; col < tile.cols; ++col, ++i) {
        const Flags flags = of_row[row] | of_col[col];
        const double error = radius.cells[i] + rounding * size.cells[i];
        numbers[i] =
            (flags & kMayBeNan) != 0 || !std::isfinite(size.cells[i] + middle.cells[i])
                ? from_inputs(first + row * shape_.cols + col)
                : recent.sum({value.cells[i], middle.cells[i] - error, middle.cells[i] + error,
                              size.cells[i], flags & kOpen, shape_.depth});
      }
    }
  }

  /// Sets the sums of the terms' values, magnitudes, midpoints and radii.
  void multiply(const Tile& tile, std::array<Matrix<double>, 4>& sums, Flags* of_row,
                Flags* of_col) const {
    auto& [value, size, middle, radius] = sums;
    Piece a;
    Piece b;
    Matrix<double> own_value;
    Matrix<double> own_size;
    for (Index k = 0; k < shape_.depth; k += kBlock) {
      const Index depth = std::min(kBlock, shape_.depth - k);
      const auto row_of_a = [&](Index row) {
        return Slice{(tile.matrix * shape_.rows + tile.top + row) * shape_.depth + k, depth};
      };
      const auto line_of_b = [&](Index i) {
        return shape_.is_b_transposed ? Slice{place_in_b(tile.matrix, k, tile.left + i), depth}
                                      : Slice{place_in_b(tile.matrix, k + i, tile.left), tile.cols};
      };
      a.load(a_, tile.rows, depth, false, row_of_a, of_row, true);
      b.load(b_, depth, tile.cols, shape_.is_b_transposed, line_of_b, of_col, false);
      own_value = own_size = {};
      for (Matrix<double>* own : {&own_value, &own_size}) own->resize(tile.rows, tile.cols);
      multiply_add(a.value, b.value, own_value);
      multiply_add(a.size, b.size, own_size);
      add_to(value, own_value);
      add_to(size, own_size);
      if (!a.is_wide && !b.is_wide) {
        add_to(middle, own_value);
        continue;
      }
      // (|m| + r)(|n| + s) - |m n| is the radius of a term.
      multiply_add(a.middle, b.middle, middle);
      for (double& cell : own_size.cells) cell = -cell;
      multiply_add(a.sizes_of_middles(), b.sizes_of_middles(), own_size);
      for (double& cell : own_size.cells) cell = std::max(-cell, 0.0);
      add_to(radius, own_size);
    }
  }

  static void add_to(Matrix<double>& total, const Matrix<double>& more) {
    std::ranges::transform(total.cells, more.cells, total.cells.begin(), std::plus());
  }

  const Node& a_;
  const Node& b_;
  ProductShape shape_;
  Look look_;
  Adder adder_;
};

}  // namespace

std::unique_ptr<Node> product_node(const Step& step, const Nodes& operands, Context& context) {
  return std::make_unique<Product>(step, operands, context, ProductShape(step));
}

}  // namespace kcts::traces
