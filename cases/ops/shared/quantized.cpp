#include "cases/ops/shared/quantized.hpp"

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

}  // namespace kcts
