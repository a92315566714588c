#include "cases/ops/shared/add_along.hpp"

namespace kcts {
namespace {

std::vector<Attribute> shape_fields() {
  std::vector<Attribute> fields = AddAlongCase::shape_fields();
  fields.insert(
      fields.end(),
      {Attribute::integer("dst_extra", "0",
                          "how much larger than index dst is, along the other axes"),
       Attribute::integer("src_extra", "0", "how much larger than index src is, along each axis")});
  return fields;
}

void draw(Draw& draw) {
  AddAlongCase::draw(draw);
  for (const char* field : {"dst_extra", "src_extra"}) draw.set(field, draw.one_in(4) ? 1 : 0);
}

void build(const Case& c, Problem& problem) {
  const Index count = c.integer("count");
  const Index rows = c.integer("rows");
  const Index src_extra = c.integer("src_extra");
  AddAlongCase::build(c, problem, AddAlongCase::shape(c, rows, c.integer("dst_extra")),
                      AddAlongCase::shape(c, count + src_extra, src_extra));
  const Shape shape = AddAlongCase::shape(c, count);
  const Tensor list = index_list(c.word("pattern"), c.dtype("index"), element_count(shape), rows,
                                 problem.key("index"));
  problem.add_input("index", list.reshaped(shape), c.word("indices"));
}

Edges edges() {
  Edges all = AddAlongCase::edges();
  add_size_edges(all, "dst_extra", {});
  add_size_edges(all, "src_extra", {});
  return all;
}

LargeCases large() {
  LargeCases cases = AddAlongCase::large();
  // The model's shape. Here each element has an index of its own, which the reference must sort.
  cases[0] = AddAlongCase::large_case("count=2048,rows=1024,cols=512,dtype=bf16,pattern=random",
                                      LargeCase::When::every_gate);
  // With a thread for each element, these are around 2^32 threads too.
  for (const Index cols : rows_around_32_bits(8, DType::f16)) {
    cases.push_back(AddAlongCase::large_case(
        fmt::format("count=8,rows=2,cols={},dtype=f16,index=i32,pattern=random", cols)));
  }
  return cases;
}

const Registration<Family> registration({.name = "scatter_add",
                                         .shape = shape_fields(),
                                         .data = AddAlongCase::data_fields(),
                                         .draw = draw,
                                         .build = build,
                                         .edges = edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
