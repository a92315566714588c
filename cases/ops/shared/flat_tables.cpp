#include "cases/ops/shared/flat_tables.hpp"

#include "support/mix.hpp"

namespace kcts {

Family flat_tables_family(const std::string& name, void (*build)(const Case&, Problem&),
                          const Names& fills) {
  Family family = RowMember::family(name, build, fills);
  family.shape.back().sizing.reach = kWalked;
  family.draw = [](Draw& draw) {
    if (draw.word("permute_output_dim_0_1") == "false") return;
    std::vector<Index> count = draw.list("count");
    std::ranges::fill(count, std::ranges::min(count) + (std::ranges::max(count) > 0 ? 1 : 0));
    draw.set("count", count);
  };
  const std::string rest = ",dtype=f16," + family.limits.front();
  const std::string permuted = ",permute_output_dim_0_1=true" + rest;
  family.large =
      joined(family.large,
             {{"count=2048x4,rows=9/5000/70/900,cols=128/4/260/46,pattern=skewed" + permuted},
              // Offsets pass 2^31 and 2^32 between tables, none of which is that large.
              {"count=33x5,rows=1100000x5,cols=1024x5,pattern=reversed" + rest,
               LargeCase::When::sampled_gate},
              {"count=1100000x4,rows=99999x4,cols=1024x4,pattern=random" + permuted,
               LargeCase::When::sampled_gate}});
  return family;
}

FlatSizes build_flat_tables(const Case& c, Problem& problem) {
  FlatSizes sizes;
  std::vector<Tensor> lists;
  Index most_rows = 0;
  const DType index_type = c.dtype("index");
  const uint64_t key = problem.key("indices");
  for (const RowMember& table : RowMember::all_of(c)) {
    lists.push_back(
        index_list(c.word("pattern"), index_type, table.count, table.rows, mix(key, lists.size())));
    sizes.table_elements += element_count({table.rows, table.cols});
    sizes.picked_elements += element_count({table.count, table.cols});
    most_rows = std::max(most_rows, table.rows);
    problem.add_work(32 * table.count);
  }
  problem.add_input("indices",
                    laid_end_to_end(index_type, std::move(lists)).known_below(most_rows));
  problem.add_sizes("input_num_indices", c.list("count"));
  problem.add_sizes("input_rows", c.list("rows"));
  problem.add_sizes("input_columns", c.list("cols"));
  return sizes;
}

Tensor laid_end_to_end(DType dtype, std::vector<Tensor> parts) {
  std::vector<Index> starts = {0};
  for (const Tensor& part : parts) starts.push_back(starts.back() + part.size());
  return {dtype, {starts.back()}, [starts, parts = std::move(parts)](Index i) {
            const Index part = segment_of(starts, i);
            return parts[part].bits(i - starts[part]);
          }};
}

}  // namespace kcts
