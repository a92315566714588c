// A grouped product is its groups, each multiplied alone, and its tiles are its definition.
#include <numeric>

#include "laws.hpp"
#include "reference/products/tiles.hpp"

namespace kcts {
namespace {

enum class Scaling : uint8_t { none, rowwise, blockwise };

/// A call of grouped_mm or scaled_grouped_mm. It works out the layout for itself, from the
/// contract, so that the laws do not rest on GroupedProduct's reading of it.
struct Product {
  std::string layout;
  Scaling scaling;
  Index m;
  Index k;
  Index n;
  /// One for each group. 3d3d uses only their number.
  std::vector<Index> ends = {};
  /// Operands that all groups share, and those whose first axis is the group.
  Tensors shared = {};
  Tensors stacked = {};

  [[nodiscard]] Index groups() const { return std::ssize(ends); }
  [[nodiscard]] const char* op() const {
    return scaling == Scaling::none ? "grouped_mm" : "scaled_grouped_mm";
  }

  [[nodiscard]] Tensors inputs() const {
    Tensors all = shared;
    for (const auto& [name, stack] : stacked) {
      all.emplace(name, layout == "2d2d" ? stack.reshaped({stack.size()}) : stack);
    }
    if (layout != "3d3d") all.emplace("offsets", Tensor::of_integers(DType::i32, ends));
    return all;
  }
  [[nodiscard]] Tensor out() const { return outputs_of(op(), inputs()).at("out"); }

  [[nodiscard]] Range share_of(Index group) const {
    return {group == 0 ? 0 : ends[group - 1], ends[group]};
  }
  [[nodiscard]] GroupedProduct::Extent extent(Index group) const {
    const auto range = [&](const char* splitting_layout, Index whole) {
      return layout == splitting_layout ? share_of(group) : Range{0, whole};
    };
    return {range("2d3d", m), range("2d2d", k), range("3d2d", n)};
  }
  /// Where in `out` a group's matrix starts.
  [[nodiscard]] Index origin(Index group) const {
    return layout == "2d2d" || layout == "3d3d" ? group * m * n : 0;
  }
  /// Calls `visit` with the place of each of a group's outputs in an M by N matrix.
  template <class Visit>
  void for_each_output(Index group, const Visit& visit) const {
    const GroupedProduct::Extent own = extent(group);
    for (Index row = own.rows.first; row < own.rows.end; ++row) {
      for (Index col = own.cols.first; col < own.cols.end; ++col) visit(row * n + col);
    }
  }
};

std::ostream& operator<<(std::ostream& out, const Product& product) {
  out << product.op() << ' ' << product.layout;
  for (const auto& [name, tensor] : product.inputs()) out << '\n' << name << ": " << tensor;
  return out;
}

Shape stack_of(Index count, Shape shape) {
  shape.insert(shape.begin(), count);
  return shape;
}

using Elements = rc::Gen<Bits> (*)(DType);

/// Most sizes are small. A long one ends near the edge of a tile, a scale block or a register.
Product draw_sizes(Scaling scaling) {
  const std::string layout = *words_among({"2d3d", "2d2d", "3d2d", "3d3d"});
  const std::string long_axes = *words_among({"", "", "", "m", "k", "k", "k", "n", "n", "kn"});
  const auto size = [&](char axis, const std::vector<Index>& edges) {
    if (long_axes.find(axis) == std::string::npos) return *between(axis == 'k' ? 0 : 1, 4);
    return *sizes_around(long_axes.size() == 1 ? edges : std::vector{kScaleBlock + 2});
  };
  Product product{layout, scaling, size('m', {8, Tile::kMostRows}),
                  size('k', {kScaleBlock, 2 * kScaleBlock}),
                  size('n', {48, kScaleBlock, Tile::kMostCols})};
  const Index split = layout == "2d3d" ? product.m : layout == "2d2d" ? product.k : product.n;
  product.ends = *lists(*between(1, 3), between(0, split));
  std::sort(product.ends.begin(), product.ends.end());
  if (*between(0, 3) > 0) product.ends.back() = split;
  return product;
}

/// The scales are multiples of `scale_step`.
rc::Gen<Product> products(Scaling scaling, Elements elements, double scale_step = 1) {
  return rc::gen::exec([=] {
    Product p = draw_sizes(scaling);
    const auto add = [&](const char* name, bool for_each_group, DType dtype, const Shape& shape,
                         const rc::Gen<Bits>& values) {
      (for_each_group ? p.stacked : p.shared)
          .emplace(name,
                   *tensors(dtype, for_each_group ? stack_of(p.groups(), shape) : shape, values));
    };
    const bool is_scaled = scaling != Scaling::none;
    const DType a = *types_among(is_scaled ? kFp8 : kWideFloats);
    const DType b = !is_scaled ? a
                               : *types_among(is_fnuz(a) ? DTypes{DType::e4m3fnuz, DType::e5m2fnuz}
                                                         : DTypes{DType::e4m3fn, DType::e5m2});
    const bool stacks_a = p.layout.starts_with("3d");
    const bool stacks_b = p.layout.ends_with("3d");
    add("a", stacks_a, a, {p.m, p.k}, elements(a));
    add("b", stacks_b, b, {p.k, p.n}, elements(b));
    const rc::Gen<Bits> scales = rc::gen::map(
        between(1, 8), [=](Index steps) { return encode(DType::f32, steps * scale_step); });
    if (scaling == Scaling::rowwise) {
      add("scale_a", p.layout != "2d3d", DType::f32, {p.m}, scales);
      add("scale_b", p.layout != "3d2d", DType::f32, {p.n}, scales);
    } else if (scaling == Scaling::blockwise) {
      const Index blocks = ceil_div(p.k, kScaleBlock);
      add("scale_a", stacks_a, DType::f32, {p.m, blocks}, scales);
      add("scale_b", stacks_b, DType::f32, {blocks, ceil_div(p.n, kScaleBlock)}, scales);
    }
    return p;
  });
}

/// The stacked operands of groups `owners`, in that order.
Tensors restacked(const Product& product, const std::vector<Index>& owners) {
  Tensors stacks;
  for (const auto& [name, stack] : product.stacked) {
    const Index bytes = stack.bytes() / product.groups();
    const auto memory = std::make_shared<std::vector<std::byte>>(owners.size() * bytes);
    for (size_t i = 0; i < owners.size(); ++i) {
      stack.copy_to(memory->data() + i * bytes, owners[i] * stack.row_size(), stack.row_size());
    }
    Shape shape = stack.shape();
    shape[0] = std::ssize(owners);
    stacks.emplace(name, Tensor(stack.dtype(), shape,
                                std::shared_ptr<const std::byte>(memory, memory->data())));
  }
  return stacks;
}

/// One group's operands, as a 3d3d product. Cutting them down would shift the scale blocks, so
/// they keep their sizes, and the terms of other groups are zeroed.
Product alone(const Product& product, Index group) {
  Product one{"3d3d", product.scaling, product.m, product.k, product.n, {0}};
  one.stacked = restacked(product, {group});
  for (const auto& [name, tensor] : product.shared) {
    one.stacked.emplace(name, tensor.reshaped(stack_of(1, tensor.shape())));
  }
  const Tensor a = one.stacked.at("a");
  const Range depth = product.extent(group).depth;
  one.stacked.at("a") = Tensor(a.dtype(), a.shape(), [&](Index i) {
                          const Index k = i % product.k;
                          return k >= depth.first && k < depth.end ? a.bits(i) : 0;
                        }).stored();
  return one;
}

/// The scaled terms of one output of a product with one group.
std::vector<double> terms_of(const Product& one, Index row, Index col) {
  const Tensor& a = one.stacked.at("a");
  const Tensor& b = one.stacked.at("b");
  const auto scale_of_block = [&](Index block) {
    if (one.scaling == Scaling::none) return 1.0;
    const Tensor& of_a = one.stacked.at("scale_a");
    const Tensor& of_b = one.stacked.at("scale_b");
    if (one.scaling == Scaling::rowwise) return of_a.value(row) * of_b.value(col);
    return of_a.value(row * of_a.dim(2) + block) *
           of_b.value(block * of_b.dim(2) + col / kScaleBlock);
  };
  std::vector<double> terms(one.k);
  double scale = 1;
  for (Index k = 0; k < one.k; ++k) {
    if (k % kScaleBlock == 0) scale = scale_of_block(k / kScaleBlock);
    terms[k] = a.value(row * one.k + k) * b.value(k * one.n + col) * scale;
  }
  return terms;
}

/// The last place, where edges go wrong, and one other.
std::vector<Index> draw_places_in(Range range) {
  if (range.size() == 0) return {};
  if (range.size() == 1) return {range.first};
  return {*between(range.first, range.end - 2), range.end - 1};
}

void assert_equals_its_groups_alone(const Product& product) {
  const Tensor out = product.out().stored();
  for (Index group = 0; group < product.groups(); ++group) {
    const Product one = alone(product, group);
    const Tensor own = one.out().stored();
    const Index origin = product.origin(group);
    product.for_each_output(group,
                            [&](Index i) { RC_ASSERT(out.value(origin + i) == own.value(i)); });
    // Both sides could be wrong alike, so the group is also held to the textbook's sum.
    const Index row = *between(0, one.m - 1);
    for (const Index col : draw_places_in({0, one.n})) {
      const std::vector<double> terms = terms_of(one, row, col);
      RC_ASSERT(own.value(row * one.n + col) ==
                round_to(own.dtype(), std::accumulate(terms.begin(), terms.end(), 0.0)));
    }
  }
}

void assert_a_group_can_be_split(const Product& product) {
  RC_PRE(product.layout != "3d3d");
  const Index halved = *between(0, product.groups() - 1);
  const Range share = product.share_of(halved);
  std::vector<Index> owners(product.groups());
  std::iota(owners.begin(), owners.end(), 0);
  owners.insert(owners.begin() + halved, halved);
  Product finer = product;
  finer.ends.insert(finer.ends.begin() + halved, *between(share.first, share.end));
  finer.stacked = restacked(product, owners);

  const Tensor before = product.out().stored();
  const Tensor after = finer.out().stored();
  const double roundoff = power_of_two(-1 - format_of(before.dtype()).mantissa_bits);
  for (Index group = 0; group < product.groups(); ++group) {
    const Index old_origin = product.origin(group);
    const Index new_origin = finer.origin(group > halved ? group + 1 : group);
    const bool adds_up = group == halved && product.layout == "2d2d";
    product.for_each_output(group, [&](Index i) {
      const double whole = before.value(old_origin + i);
      const double first = after.value(new_origin + i);
      if (!adds_up) {
        RC_ASSERT(whole == first);
        return;
      }
      // The three sums are exact until each is rounded to the output's type.
      const double second = after.value(finer.origin(group + 1) + i);
      RC_ASSERT(std::fabs(first + second - whole) <=
                roundoff * (std::fabs(first) + std::fabs(second) + std::fabs(whole)));
    });
  }
}

void assert_tiles_as_defined(const Product& product) {
  const Op& op = find_op(product.op());
  const Answer answer = op.answers({product.inputs(), {op.attributes, {}}}).front();
  const Summation summation = answer.summation.value_or(Summation());
  const GroupedProduct& definition = *std::get<Products>(summation);
  const Index group = *between(0, product.groups() - 1);
  const GroupedProduct::Extent extent = product.extent(group);
  const Product one = alone(product, group);
  const std::vector<Index> cols = draw_places_in(extent.cols);
  for (const Index row : draw_places_in(extent.rows)) {
    for (const Index col : cols) {
      const GroupedProduct::Position at{group, row, col};
      const double defined = definition.exact(at);
      // Terms with block scales are inexact in f64, so it shows whether a multiply is fused.
      double slack = 0;
      if (product.scaling == Scaling::blockwise) {
        for (const double term : terms_of(one, row, col)) slack += std::fabs(term);
        slack *= product.k * 0x1p-52;
      }
      const Tile tile = Tile::around(definition, at);
      for_each_isa([&] {
        const Matrix<double> sums = multiply(definition, tile);
        const double tiled = double{definition.row_scale(at)} * definition.col_scale(at) *
                             sums.row(row - tile.rows.first)[col - tile.cols.first];
        RC_ASSERT(identical(tiled, defined) ||
                  (std::isfinite(slack) && std::fabs(tiled - defined) < slack));
      });
    }
  }
}

/// Values within a few binades of 1, so that the order of additions shows in their sum.
rc::Gen<Bits> comparable_values(DType dtype) {
  return rc::gen::map(between(-(Index{1} << 30), Index{1} << 30),
                      [=](Index steps) { return encode(dtype, steps * 0x1p-27); });
}

/// A NaN or an infinity swamps a long sum, so most products have none.
Elements draw_elements() {
  const std::array<Elements, 4> kinds = {comparable_values, comparable_values, finite_patterns,
                                         patterns};
  return kinds.at(*between(0, kinds.size() - 1));
}

Scaling draw_scaling() { return *between(0, 1) == 0 ? Scaling::rowwise : Scaling::blockwise; }

RC_GTEST_PROP(GroupLaws, GroupedMmEqualsItsGroupsAlone, ()) {
  assert_equals_its_groups_alone(*products(Scaling::none, small_integers));
}

RC_GTEST_PROP(GroupLaws, ScaledGroupedMmEqualsItsGroupsAlone, ()) {
  assert_equals_its_groups_alone(*products(draw_scaling(), small_integers));
}

RC_GTEST_PROP(GroupLaws, SplittingAGroupOfGroupedMmChangesNothingOrAddsUp, ()) {
  assert_a_group_can_be_split(*products(Scaling::none, small_integers));
}

RC_GTEST_PROP(GroupLaws, SplittingAGroupOfScaledGroupedMmChangesNothingOrAddsUp, ()) {
  assert_a_group_can_be_split(*products(draw_scaling(), small_integers));
}

RC_GTEST_PROP(FastPathLaws, TilesGiveTheSumsOfGroupedMm, ()) {
  assert_tiles_as_defined(*products(Scaling::none, draw_elements()));
}

RC_GTEST_PROP(FastPathLaws, TilesGiveTheSumsOfScaledGroupedMm, ()) {
  const Scaling scaling = draw_scaling();
  assert_tiles_as_defined(*products(scaling, draw_elements(), 0.3));
}

RC_GTEST_PROP(FastPathLaws, SlicesOfAProductHoldItsBits, ()) {
  const Scaling scaling = *between(0, 1) == 0 ? Scaling::none : draw_scaling();
  const Tensor out = (*products(scaling, draw_elements())).out();
  assert_reads_as_defined(out, *slices(out.size()));
}

}  // namespace
}  // namespace kcts
