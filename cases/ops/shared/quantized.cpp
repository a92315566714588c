#include "cases/ops/shared/quantized.hpp"

#include "reference/quantizers/swizzle.hpp"
#include "support/text.hpp"

namespace kcts {

Fields matrix_fields(const std::vector<Index>& units, Index most_cols) {
  return {
      size_field("rows", "of the matrix"),
      size_field("cols", "of the matrix", {.is_width = true, .units = units, .reach = most_cols})};
}

Fields quantizer_fields(const Fields& output_layouts) {
  return joined(joined({type_field("dtype", {"x"}), layout_field("x")}, output_layouts),
                {fill_field(joined(kValueFills, {"peaks", "nan_rows"}), {"x"}),
                 rank_field(2, {"rows"}, {"x"})});
}

void add_quantizer_input(const Case& c, Problem& problem, Index block, DType format) {
  const Shape shape = {c.integer("rows"), c.integer("cols")};
  if (c.word("fill") != "peaks") return problem.fill_input("x", shape, format);
  problem.add_input("x", peaked_blocks(c.dtype("dtype"), shape, problem.key("x"), block, format));
}

Fields fused_fields(const Names& inputs, const Names& outputs) {
  return {type_field("dtype", {"x"}),
          layout_field("x", inputs),
          layout_field("q", outputs),
          layout_field("scales", {"scale_inv"}),
          fill_field(joined(kValueFills, {"nan_rows"}), inputs).mostly("normal", 40),
          rank_field(2, {"rows"}, inputs)};
}

void add_given_scale(const Case& c, Problem& problem) {
  if (c.word("block") != "static") return;
  // From 2^-10 to 4, so some saturate the usual fills and others leave them coarse.
  const Tensor factor = filled("factors", DType::f32, {1}, problem.key("given_scale"), DType::f32);
  const double step = problem.seed() % 2 == 0 ? 1 : 0x1p-4;
  problem.add_input("given_scale", Tensor(DType::f32, {1}, [=](Index) {
                      return encode(DType::f32, factor.value(0) * step);
                    }));
}

Fields swizzled_matrix_fields(Index block) {
  Fields fields = matrix_fields({block, 8 * block});
  fields.front().sizing.units = {128};
  return fields;
}

Edges swizzle_edges(Index block) {
  Edges edges;
  for (const char* order : {"128x4", "gfx950"}) {
    edges.emplace_back(fmt::format("one row, swizzled {}", order),
                       fmt::format("rows=1,rank=2,swizzle={}", order));
    edges.emplace_back(fmt::format("several tiles of {} each way", order),
                       fmt::format("rows=259,cols={},rank=2,swizzle={}", 9 * block, order));
  }
  return edges;
}

void add_block_scales(const Case& c, Problem& problem, const Tensor& plain) {
  const Swizzle swizzle(c.word("swizzle"), plain.shape());
  if (!swizzle.is_none()) problem.keep_rank("scale");
  problem.add_input("scale", swizzle.applied(plain));
}

Fields global_scale_fields() {
  Field global(Attribute::real("global", "0", "g; 0 for none"));
  // 600 fits a normal fill. Under the last two its scales are subnormal, and saturate.
  global.samples = {"1", "600", "0.37", "0.03", "30000"};
  return {global.mostly("600", 20),
          Field(Attribute::flag("inverse", "1 / g is given in its place")).mostly("false", 50)};
}

void draw_global_scale(Draw& draw) {
  if (draw.is_pinned("inverse")) draw.set("global", "600");
}

void add_global_scale(const Case& c, Problem& problem) {
  const double global = parse_real(c.word("global"), "global");
  if (global == 0) return;
  const bool inverts = c.flag("inverse");
  problem.add_input(inverts ? "global_scale_inv" : "global_scale",
                    Tensor(DType::f32, {1}, [=](Index) {
                      return encode(DType::f32, inverts ? 1 / global : global);
                    }));
}

}  // namespace kcts
