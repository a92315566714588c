#include "cases/ops/shared/quantized.hpp"
#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  const Index groups =
      draw.set("groups", draw.size(std::min<Index>(draw.budget() / kMxBlock, 130)));
  draw.set("rows", draw.size(draw.room(std::max<Index>(groups, 1) * kMxBlock)));
  if (!draw.one_in(8)) draw.set("fill", "bits");
}

void build(const Case& c, Problem& problem) {
  const Shape shape = {c.integer("rows"), c.integer("groups") * kMx4Bytes};
  const Tensor data = filled(c.word("fill"), DType::e2m1, shape, problem.key("q"), DType::e2m1);
  const Tensor scales = exponent_bytes(c.word("exponents"), shape, problem.key("scale"));
  const auto byte = [=](Index i) {
    return (i % kMx4Bytes == kMx4Bytes - 1 ? scales : data).bits(i);
  };
  problem.add_input("q", {DType::u8, shape, byte}, c.word("q"));
  problem.lay_out("y", c.word("y"));
}

Edges edges() {
  Edges all;
  add_size_edges(all, "rows", {8});
  add_size_edges(all, "groups", {8, 32});
  return all;
}

LargeCases large() {
  LargeCases cases;
  const auto add = [&](Index rows, Index groups) {
    cases.push_back(
        {fmt::format("rows={},groups={},to=bf16,exponents=near_one,fill=bits", rows, groups)});
  };
  for (const Index rows : kAroundGridY) add(rows, 5);
  cases.back().when = LargeCase::When::every_gate;
  for (const Index rows : rows_around_32_bits(1024, DType::bf16)) add(rows, 32);
  return cases;
}

const Registration<Family> registration(
    {.name = "dequantize_mx4",
     .shape = {Attribute::integer("rows", "1", "of q"),
               Attribute::integer("groups", "1", "of 32 elements, in a row")},
     .data = {layout_field("q"), layout_field("y"),
              Attribute::choice("exponents", kExponentFills, "the values of the groups' scales"),
              fill_field({"ones", "bits"}, "the elements")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
