#include "cases/ops/shared/add_along.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Index count = c.integer("count");
  const Index rows = c.integer("rows");
  const Index src_extra = c.integer("src_extra");
  AddAlongCase::build(c, problem, AddAlongCase::shape(c, rows, c.integer("dst_extra")),
                      AddAlongCase::shape(c, count + src_extra, src_extra));
  const Shape shape = AddAlongCase::shape(c, count);
  // The reference searches short lines of an index that covers dst.
  if (count > 8 || element_count(shape) < problem.call().input("dst").size())
    Problem::sort_indices(element_count(shape));
  const Tensor list = index_list(c.word("pattern"), c.dtype("index"), element_count(shape), rows,
                                 problem.key("index"));
  problem.add_input("index",
                    list.size() == 0 && c.flag("flat_index") ? list : list.reshaped(shape));
}

Family family() {
  Family family = AddAlongCase::family("scatter_add", build);
  family.shape = joined(
      family.shape,
      {count_field("dst_extra", "0", "how much larger than index dst is, along the other axes",
                   {"1"}),
       count_field("src_extra", "0", "how much larger than index src is, along each axis", {"1"})});
  family.data.emplace_back(Attribute::flag("flat_index", "an empty index has rank 1"));
  family.edges.emplace_back("an empty index of another rank", "count=0,rank=3,flat_index=true");
  for (const char* layout : {"broadcast_rows", "broadcast_cols"}) {
    for (const int dim : {0, 1}) {
      const std::string pins = fmt::format("rank=2,dim={},indices={}", dim, layout);
      family.edges.emplace_back(pins, pins);
    }
  }
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
