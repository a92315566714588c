// The elements of a grouped GEMM.
#include <algorithm>

#include "reference/products/tile_cache.hpp"
#include "tolerances/sums/analysis.hpp"
#include "tolerances/sums/tile_sums.hpp"

namespace kcts {
namespace {

using Position = GroupedProduct::Position;

double nominal_size(double value, double least_normal) {
  return value == 0 || !std::isfinite(value) ? 0 : std::max(std::fabs(value), least_normal);
}

/// The nearest power of two, of the same sign, that is no smaller.
double raised_to_power_of_two(double factor) {
  if (factor == 0 || !std::isfinite(factor)) return factor;
  const double below = std::copysign(power_of_two(std::ilogb(factor)), factor);
  return below == factor ? factor : 2 * below;
}

std::vector<Term> terms_of(const GroupedProduct& product, const Position& at) {
  const Range depth = product.extent(at.group).depth;
  const std::vector<float> row = product.row_values(at, depth);
  const std::vector<float> col = product.col_values(at, depth);
  const double least_of_a = least_normal(product.a().stored_as);
  const double least_of_b = least_normal(product.b().stored_as);
  // A matrix unit truncates the unscaled products of one scale block. Zeros line the blocks up with
  // its intervals, and a power of two keeps the bits that it drops while overstating their weight.
  const Index zeros = product.scales_terms() ? depth.first % product.scale_block() : 0;
  std::vector<Term> terms(zeros + depth.size());
  product.for_each_scale_block(depth, [&](Range block) {
    const double factor = raised_to_power_of_two(product.a().factor(at.group, at.row, block.first) *
                                                 product.b().factor(at.group, at.col, block.first));
    for (Index i = block.first - depth.first; i < block.end - depth.first; ++i) {
      const double x = row[i];
      const double y = col[i];
      terms[zeros + i] = {
          x * y * factor,
          std::fabs(factor) * nominal_size(x, least_of_a) * nominal_size(y, least_of_b),
          std::fabs(x) < least_of_a || std::fabs(y) < least_of_b};
    }
  });
  return terms;
}

/// Applies what comes after the terms are added, to an element and its neighbours to the right.
void finish(const GroupedProduct& product, Position at, std::span<Sum> sums) {
  if (product.scales_sums()) {
    const double of_row = product.row_scale(at);
    std::array<float, Tile::kMostCols> of_cols;
    product.read_col_scales(at, std::span(of_cols).first(sums.size()));
    for (size_t n = 0; n < sums.size(); ++n) {
      sums[n].scale_by(of_row);
      sums[n].scale_by(of_cols[n]);
    }
  }
  if (const double weight = product.weight(at); weight != 1) {
    for (Sum& sum : sums) sum.scale_by(weight);
  }
  if (!product.has_bias()) return;
  for (Sum& sum : sums) {
    // Where the terms come scaled, the f32 sum of them may as well start from the bias.
    sum.add_bias(product.bias(at), product.scales_terms() ? sum.nonzero : 1);
    ++at.col;
  }
}

/// As Analysis::neighbours.
Index neighbours(const GroupedProduct& product, TileCache<TileSums>& tiles, const Position& at,
                 std::span<Sum> sums) {
  if (at.group == product.groups()) {
    sums[0] = Sum();
    return 1;
  }
  const Tile tile = Tile::around(product, at);
  sums = sums.first(std::min(std::ssize(sums), tile.cols.end - at.col));
  tiles.get(tile, [&] { return TileSums(product, tile); })
      .read(at.row - tile.rows.first, at.col - tile.cols.first, sums);
  // Products of narrower types are exact in f32, until they are scaled.
  if (product.scales_terms() || product.a().tensor.dtype() == DType::f32) {
    for (Sum& sum : sums) sum.allow_roundings(product.scales_terms() ? 3 : 1);
  }
  if (!product.adds_nothing(at) || product.has_bias()) finish(product, at, sums);
  return std::ssize(sums);
}

}  // namespace

Analysis analyse_form(const Products& product, const Tensor&) {
  Analysis analysis{.operands = product->a().tensor.dtype(),
                    .parts = {"group", [=](Index i) { return product->position(i).group; }}};
  if (product->leaves_unit_at_blocks()) analysis.scale_block = product->scale_block();
  analysis.neighbours = [product, tiles = std::make_shared<TileCache<TileSums>>()](
                            Index i, std::span<Sum> sums) {
    return neighbours(*product, *tiles, product->position(i), sums);
  };
  // From its tile too, or an element's bound would depend on how the output is laid out.
  analysis.sum = [from_tile = analysis.neighbours](Index i) {
    Sum sum;
    from_tile(i, {&sum, 1});
    return sum;
  };
  analysis.terms = [=](Index i) { return terms_of(*product, product->position(i)); };
  analysis.group = [=](Index i) {
    const Index group = product->position(i).group;
    const GroupedProduct::Extent whole = product->extent(group);
    return Group{group, whole.rows.size() * whole.cols.size()};
  };
  return analysis;
}

}  // namespace kcts
