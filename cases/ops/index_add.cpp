#include "cases/ops/shared/add_along.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Index count = c.integer("count");
  const Index rows = c.integer("rows");
  Problem::sort_indices(count);
  AddAlongCase::build(c, problem, AddAlongCase::shape(c, rows), AddAlongCase::shape(c, count));
  problem.add_indices("index", count, rows);
}

Family family() {
  Family family = AddAlongCase::family("index_add", build);
  family.data.push_back(rank_field(1, {"count"}, {"index"}, "index_rank").mostly("1", 90));
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
