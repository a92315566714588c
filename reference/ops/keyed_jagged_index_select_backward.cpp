#include "reference/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) { return {PickedSegments(call).grad_input(call, 1)}; }

const Registration<Op> registration(
    {.name = "keyed_jagged_index_select_backward",
     .summary = "grad, lengths, [offsets], indices, [num_output_rows] -> grad_input",
     .attributes = {PickedSegments::batch_size_attribute(), accumulate_attribute()},
     .reference = reference,
     .inline_inputs = {"num_output_rows"}});

}  // namespace
}  // namespace kcts
