#include "reference/picked_segments.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  return {PickedSegments(call).grad_input(call, kMostRowRank)};
}

const Registration<Op> registration(
    {.name = "jagged_index_select_backward",
     .summary = "grad, lengths, indices, [num_output_rows] -> grad_input",
     .attributes = {accumulate_attribute()},
     .reference = reference,
     .inline_inputs = {"num_output_rows"}});

}  // namespace
}  // namespace kcts
