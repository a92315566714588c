#include "reference/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  Answer answer = PickedSegments(call).grad_input(call, kMostRowRank);
  if (answer.summation) answer.summation->parts = Parts::rows(answer.value.row_size());
  return {answer};
}

const Registration<Op> registration(
    {.name = "jagged_index_select_backward",
     .summary = "grad, lengths, indices, [num_output_rows] -> grad_input",
     .attributes = {accumulate_attribute()},
     .reference = reference,
     .inline_inputs = {"num_output_rows"}});

}  // namespace
}  // namespace kcts
