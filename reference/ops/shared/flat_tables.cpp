#include "reference/ops/shared/flat_tables.hpp"

#include "reference/ops/shared/offsets.hpp"

namespace kcts {
namespace {

void extend(std::vector<Index>& starts, Index size) {
  require(size <= kMostElements - starts.back(), "the tables are past the limit of 2^40 elements");
  starts.push_back(starts.back() + size);
}

}  // namespace

Attribute FlatTables::permute_attribute() {
  return Attribute::flag("permute_output_dim_0_1", "put the tables' picked rows side by side");
}

std::vector<Operand> FlatTables::inputs_after(const Operand& first) {
  return {first,
          {"indices", "[N]", kIndexTypes, "each table's, end to end"},
          Operand{"input_num_indices", "[T]", kIndexTypes, "each table's number of indices"}
              .given_inline(),
          Operand{"input_rows", "[T]", kIndexTypes, "its rows"}.given_inline(),
          Operand{"input_columns", "[T]", kIndexTypes, "its columns"}.given_inline()};
}

FlatTables::FlatTables(const Call& call)
    : indices(call.input("indices")), permuted(call.attributes.flag("permute_output_dim_0_1")) {
  const Tensor& all_counts = call.input("input_num_indices");
  const Tensor& all_rows = call.input("input_rows");
  for (Index table = 0; table < all_counts.size(); ++table) {
    const Index count = size_at(call, "input_num_indices", table);
    const Index rows = size_at(call, "input_rows", table);
    const Index cols = size_at(call, "input_columns", table);
    require(
        !permuted || count == all_counts.integer(0),
        "input_num_indices[{}] = {}, but permute_output_dim_0_1 needs all to equal the first, {}",
        table, count, all_counts.integer(0));
    extend(first_pick, count);
    extend(first_row, rows);
    extend(first_col, cols);
    extend(first_element, element_count({rows, cols}));
    extend(first_picked_element, element_count({count, cols}));
  }
  require(indices.size() == first_pick.back(),
          "'indices' has {} entries, but input_num_indices adds up to {}", indices.size(),
          first_pick.back());
  const std::string name = "indices";
  for (Index table = 0; table < all_counts.size(); ++table) {
    require_indices(indices, name, all_rows.integer(table), first_pick[table],
                    first_pick[table + 1]);
  }
}

Index FlatTables::picked_row(Index table, Index pick) const {
  const Index row = pick - first_pick[table];
  return permuted ? row * first_col.back() + first_col[table]
                  : first_picked_element[table] + row * cols(table);
}

}  // namespace kcts
