#include "reference/ops/shared/rows.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  const DType dtype = call.input("input.0", kWideFloats).dtype();
  const DType index_type = call.input("indices.0", kIndexTypes).dtype();
  const size_t members = call.members({"input", "indices"});
  Answers answers;
  for (size_t i = 0; i < members; ++i) {
    const Tensor& input = call.input(member_name("input", i), {dtype}, 1, kMostRowRank);
    const Tensor& indices = call.input(member_name("indices", i), {index_type}, 1, 1);
    require_indices(indices, member_name("indices", i), input.dim(0));
    answers.push_back({member_name("output", i), gather_rows(input, indices)});
  }
  return answers;
}

const Registration<Op> registration({.name = "group_index_select",
                                     .summary = "input.i, indices.i -> output.i",
                                     .attributes = {},
                                     .reference = reference});

}  // namespace
}  // namespace kcts
