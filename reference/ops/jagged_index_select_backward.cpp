#include "reference/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "jagged_index_select_backward",
          .summary = "The gradient of jagged_index_select.",
          .inputs = {{"grad", "[P, ...]", kWideFloats, "of the forward's output"},
                     {"lengths", "[S]", kIndexTypes, "of the segments"},
                     {"indices", "[N]", kIndexTypes, "the segments to take"},
                     Operand{"num_output_rows", "[] | [1]", kIndexTypes,
                             "R; by default the sum of lengths"}
                         .optional()
                         .given_inline()},
          .outputs = {{"grad_input", "[R, ...]", "grad", "its rows, added where they came from"}},
          .attributes = {accumulate_attribute()}};
}

Answers reference(const Call& call) {
  Answer answer = PickedSegments(call).grad_input(call);
  if (answer.summation) {
    std::get<Addends>(*answer.summation).parts = Parts::rows(answer.value.row_size());
  }
  return {answer};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
