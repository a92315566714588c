#include "cases/ops/shared/quantized.hpp"

namespace kcts {

std::vector<Attribute> matrix_fields() {
  return {Attribute::integer("rows", "1", "of the matrix"),
          Attribute::integer("cols", "1", "of the matrix")};
}

void draw_matrix(Draw& draw, Index widest, const std::vector<Index>& units) {
  Index cols = draw.size(std::min(draw.budget(), widest), units);
  // Many libraries take only whole blocks.
  if (draw.one_in(4)) cols = ceil_div(cols, 32) * 32;
  draw.set("cols", cols);
  draw.set("rows", draw.size(draw.room(std::max<Index>(cols, 32))));
}

Edges matrix_edges(const std::vector<Index>& units) {
  Edges all;
  add_size_edges(all, "rows", {8});
  add_size_edges(all, "cols", units);
  return all;
}

LargeCases large_matrices(const std::string& fields) {
  LargeCases cases;
  const auto add = [&](Index rows, Index cols) {
    cases.push_back({fmt::format("rows={},cols={}{}", rows, cols, fields)});
  };
  add(2048, 7168);
  cases.back().when = LargeCase::When::every_gate;
  for (const Index rows : kAroundGridY) add(rows, 160);
  cases.back().when = LargeCase::When::every_gate;
  for (const Index rows : rows_around_32_bits(1024, DType::bf16)) add(rows, 1024);
  add((Index{1} << 27) + 1, 2);  // 2^32 threads at 32 a row
  return cases;
}

std::vector<Attribute> quantizer_fields(const std::vector<std::string>& outputs) {
  std::vector<Attribute> fields = {dtype_field("dtype", kWideFloats, "x"), layout_field("x")};
  for (const std::string& output : outputs)
    fields.push_back(layout_field(output, output == "scales" ? "the scales" : output));
  std::vector<std::string> fills = kValueFills;
  fills.emplace_back("peaks");
  fields.push_back(fill_field(fills, "x"));
  return fields;
}

void draw_quantizer_fill(Draw& draw) {
  if (draw.one_in(3)) draw.set("fill", "peaks");
}

void add_quantizer_input(const Case& c, Problem& problem, Index block, DType format) {
  const Shape shape = {c.integer("rows"), c.integer("cols")};
  const std::string& fill = c.word("fill");
  const uint64_t key = problem.key("x");
  problem.add_input("x",
                    fill == "peaks" ? peaked_blocks(c.dtype("dtype"), shape, key, block, format)
                                    : filled(fill, c.dtype("dtype"), shape, key, format),
                    c.word("x"));
}

}  // namespace kcts
