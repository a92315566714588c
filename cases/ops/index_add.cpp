#include "cases/ops/shared/add_along.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Index count = c.integer("count");
  const Index rows = c.integer("rows");
  AddAlongCase::build(c, problem, AddAlongCase::shape(c, rows), AddAlongCase::shape(c, count));
  problem.add_input(
      "index", index_list(c.word("pattern"), c.dtype("index"), count, rows, problem.key("index")),
      c.word("indices"));
}

LargeCases large() {
  LargeCases cases = AddAlongCase::large();
  // 2^32 threads, at 512 a row and at a wave of 64 a row
  for (const char* sizes : {"count=8388607,rows=70000,cols=8", "count=8388609,rows=70000,cols=8",
                            "count=67108865,rows=1000000,cols=1"}) {
    cases.push_back(AddAlongCase::large_case(fmt::format("{},dtype=f16,pattern=sorted", sizes)));
  }
  for (const Index count : rows_around_32_bits(1024, DType::f16)) {
    cases.push_back(AddAlongCase::large_case(
        fmt::format("count={},rows=500000,cols=1024,dtype=f16,pattern=random", count)));
  }
  return cases;
}

const Registration<Family> registration({.name = "index_add",
                                         .shape = AddAlongCase::shape_fields(),
                                         .data = AddAlongCase::data_fields(),
                                         .draw = AddAlongCase::draw,
                                         .build = build,
                                         .edges = AddAlongCase::edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
