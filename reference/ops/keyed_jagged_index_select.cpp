#include "reference/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  // The values of a keyed jagged tensor are most often ids.
  const Tensor& values =
      call.input("values", {DType::f32, DType::f16, DType::bf16, DType::i32, DType::i64}, 1, 1);
  const PickedSegments segments(call);
  Answers answers = {{"output", segments.gather(values, "values")}, segments.output_lengths()};
  if (call.has("weights")) {
    const Tensor& weights = call.input("weights", kWideFloats, values.shape());
    answers.push_back({"output_weights", segments.gather(weights, "weights")});
  }
  return answers;
}

const Registration<Op> registration({.name = "keyed_jagged_index_select",
                                     .summary = "values, lengths, [offsets], indices, [weights] -> "
                                                "output, output_lengths, [output_weights]",
                                     .attributes = {PickedSegments::batch_size_attribute()},
                                     .reference = reference});

}  // namespace
}  // namespace kcts
