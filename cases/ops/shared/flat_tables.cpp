#include "cases/ops/shared/flat_tables.hpp"

#include "support/mix.hpp"

namespace kcts {

void draw_flat_tables(Draw& draw) {
  RowMember::draw(draw, draw.choose("permute_output_dim_0_1") == "true");
}

LargeCases large_flat_tables(const std::string& fields) {
  LargeCases cases = RowMember::large("");
  // The same shapes as group_index_select's, of which a GPU's gate needs no second helping.
  for (size_t i = 1; i < cases.size(); ++i) cases[i].when = LargeCase::When::sampled_gate;
  cases.insert(cases.end(),
               {{"count=2048x4,rows=9/5000/70/900,cols=128/4/260/46,dtype=f16,pattern=skewed,"
                 "permute_output_dim_0_1=true",
                 LargeCase::When::every_gate},
                {"count=2x65537,rows=3x65537,cols=4x65537,pattern=random"},
                // Offsets pass 2^31 and 2^32 between tables, none of which is that large.
                {"count=33x5,rows=1100000x5,cols=1024x5,dtype=f16,pattern=reversed"},
                {"count=1100000x4,rows=99999x4,cols=1024x4,dtype=f16,pattern=random,"
                 "permute_output_dim_0_1=true"}});
  for (LargeCase& c : cases) c.fields += fields;
  return cases;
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
  problem.add_input("indices", laid_end_to_end(index_type, std::move(lists)).known_below(most_rows),
                    c.word("indices"));
  problem.add_input("input_num_indices", Tensor::of_integers(DType::i64, c.list("count")));
  problem.add_input("input_rows", Tensor::of_integers(DType::i64, c.list("rows")));
  problem.add_input("input_columns", Tensor::of_integers(DType::i64, c.list("cols")));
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
