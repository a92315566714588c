#include "reference/ops/shared/rows.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "group_index_select",
          .summary = "Gathers rows from each of several tensors.",
          .inputs = {Operand{"input", "[R, ...]", kWideFloats, "the tables"}.list_of_one_type(),
                     Operand{"indices", "[N]", kIndexTypes, "the rows to take"}.list_of_one_type()},
          .outputs = {Operand{"output", "[N, ...]", "input", "input.i[indices.i]"}.list()}};
}

Answers reference(const Call& call) {
  const size_t members = call.members("input");
  Answers answers;
  for (size_t i = 0; i < members; ++i) {
    const Tensor& input = call.input(member_name("input", i));
    const Tensor& indices = call.input(member_name("indices", i));
    require_indices(indices, member_name("indices", i), input.dim(0));
    answers.push_back({member_name("output", i), gather_rows(input, indices)});
  }
  return answers;
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
