#include "cases/families/family.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  const Index width = std::stoi(draw.choose("width"));
  const Index budget = draw.budget() / 4;
  const Index cols =
      draw.set("cols", draw.one_in(4) ? width : draw.size(std::min<Index>(budget, 2100), {width}));
  draw.set("rows", draw.size(budget / (ceil_div(cols + 1, width) * width)));
  if (draw.one_in(4)) draw.set("fill", "integers");
}

void build(const Case& c, Problem& problem) {
  const Shape shape = {c.integer("rows"), c.integer("cols")};
  const DType dtype = c.dtype("dtype");
  if (c.word("fill") == "negative") {
    // Shows a maximum that starts from 0, or pads with it. Zeros of both signs are among them.
    const Tensor x = filled("sparse", dtype, shape, problem.key("x"), dtype);
    const Tensor sizes = filled("positive", dtype, shape, problem.key("sizes"), dtype);
    problem.add_input("x",
                      {dtype, shape,
                       [=](Index i) {
                         return encode(dtype, x.value(i) == 0 ? -sizes.value(i) : 0 * x.value(i));
                       }},
                      c.word("x"));
  } else {
    // 64 terms of at most 2 are exact in every type.
    problem.fill_summed_input("x", c.word("fill"), dtype, shape, c.word("x"), 1, 64, 64);
  }
  for (const char* output : {"sum", "max"}) problem.lay_out(output, c.word("out"));
  problem.add_work(shape[0] * c.integer("width"));
}

Edges edges() {
  Edges all = {{"a partial group",
                [](const Case& c) { return c.integer("cols") % c.integer("width") != 0; }},
               {"the last wave has idle groups", [](const Case& c) {
                  const Index width = c.integer("width");
                  return c.integer("rows") * ceil_div(c.integer("cols"), width) * width % 32 != 0;
                }}};
  add_size_edges(all, "rows", {});
  add_size_edges(all, "cols", {32, 64, 256});
  return all;
}

LargeCases large() {
  LargeCases cases = {{"rows=4096,cols=4096,width=32,dtype=bf16", LargeCase::When::every_gate},
                      {"rows=134217729,cols=1,width=32,dtype=f16"}};  // 2^32 threads
  for (const Index rows : kAroundGridY) {
    cases.push_back({fmt::format("rows={},cols=40,width=8", rows), LargeCase::When::every_gate});
  }
  for (const Index rows : rows_around_32_bits(1024, DType::bf16)) {
    cases.push_back({fmt::format("rows={},cols=1024,width=16,dtype=bf16", rows)});
  }
  for (LargeCase& c : cases) c.fields += ",accumulate=f32,fill=normal";
  return cases;
}

std::vector<std::string> fills() {
  std::vector<std::string> all = kSumFills;
  all.emplace_back("negative");
  return all;
}

const Registration<Family> registration(
    {.name = "subwarp_reduce",
     .shape = {Attribute::integer("rows", "1", "of x"), Attribute::integer("cols", "1", "of x")},
     .data = {dtype_field("dtype", kWideFloats, "x"), layout_field("x"),
              layout_field("out", "sum and max"), fill_field(fills(), "x")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
