#include "reference/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {
      .name = "keyed_jagged_index_select_backward",
      .summary = "The gradient of keyed_jagged_index_select.",
      .inputs = {{"grad", "[P]", kWideFloats, "of the forward's output"},
                 {"lengths", "[S]", kIndexTypes, "of the segments"},
                 Operand{"offsets", "[S+1]", kIndexTypes, "the running sum of lengths"}.optional(),
                 {"indices", "[N]", kIndexTypes, "the segments to take from each key"},
                 Operand{"num_output_rows", "[] | [1]", kIndexTypes,
                         "R; by default the sum of lengths"}
                     .optional()
                     .given_inline()},
      .outputs = {{"grad_input", "[R]", "grad", "its elements, added where they came from"}},
      .attributes = {PickedSegments::batch_size_attribute(), accumulate_attribute()}};
}

Answers reference(const Call& call) { return {PickedSegments(call).grad_input(call)}; }

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
