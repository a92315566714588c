#include "cases/families/family.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  const Index cols = draw.set("cols", draw.size(draw.budget(), {1024}));
  draw.set("rows", draw.one_in(3) ? 1 : draw.size(draw.room(cols)));
  const DType to = draw.one_in(4) ? draw.pick(kWideFloats) : draw.fp8();
  DTypes sources = draw.one_in(3) ? kCastTypes : kWideFloats;
  std::erase(sources, to);
  draw.set("to", to);
  draw.set("from", draw.pick(sources));
  if (draw.one_in(3)) draw.set("fill", "edges");
}

void build(const Case& c, Problem& problem) {
  const Shape shape = {c.integer("rows"), c.integer("cols")};
  const DType from = c.dtype("from");
  if (c.word("fill") == "sweep") {
    // Bit patterns in order. Successive seeds go on where the last left off.
    const Bits first = static_cast<Bits>(problem.seed()) * element_count(shape);
    problem.add_input("x", Tensor::counting(from, shape, first), c.word("x"));
  } else {
    problem.fill_input("x", c.word("fill"), from, shape, c.word("x"), c.dtype("to"));
  }
  problem.lay_out("y", c.word("y"));
}

Edges edges() {
  Edges all;
  add_size_edges(all, "rows", {});
  add_size_edges(all, "cols", {4, 32, 64, 256});
  return all;
}

LargeCases large() {
  LargeCases cases = {
      {"rows=1,cols=4362076161,from=e5m2,to=e4m3fnuz,fill=bits", LargeCase::When::every_gate}};
  for (const Index rows : rows_around_32_bits(4096, DType::f32)) {
    cases.push_back({fmt::format("rows={},cols=4096,to=e4m3fn,fill=edges", rows)});
  }
  for (const Index rows : rows_around_32_bits(4099, DType::bf16)) {
    cases.push_back({fmt::format("rows={},cols=4099,from=e4m3fn,to=bf16,x=odd,fill=bits", rows)});
  }
  for (const Index rows : kAroundGridY) {
    cases.push_back({fmt::format("rows={},cols=40,to=e5m2,y=padded,fill=edges", rows),
                     LargeCase::When::every_gate});
  }
  for (const DType from : kCastTypes) {
    const Index patterns = Index{1} << (8 * format_of(from).bytes);
    const Index piece = std::min<Index>(patterns, 1 << 27);
    for (const DType to : kCastTypes) {
      for (const char* saturation : {"all", "finite", "none"}) {
        if (to == from || (!is_fp8(to) && saturation != std::string("all"))) continue;
        for (Index seed = 0; seed < patterns / piece; ++seed) {
          cases.push_back(
              {fmt::format("rows=1,cols={},from={},to={},saturation={},fill=sweep,seed={}", piece,
                           name_of(from), name_of(to), saturation, seed),
               LargeCase::When::exhaustive});
        }
      }
    }
  }
  return cases;
}

std::vector<std::string> fills() {
  std::vector<std::string> all = kValueFills;
  all.emplace_back("sweep");
  return all;
}

const Registration<Family> registration(
    {.name = "cast",
     .shape = {Attribute::integer("rows", "1", "of x"), Attribute::integer("cols", "1", "of x")},
     .data = {dtype_field("from", kCastTypes, "x"), layout_field("x"), layout_field("y"),
              fill_field(fills(), "x")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
