#include "reference/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

Signature signature() {
  const DTypes types = {DType::f32, DType::f16, DType::bf16, DType::i32, DType::i64};
  return {
      .name = "keyed_jagged_index_select",
      .summary = "Gathers the same segments from each key of a keyed jagged tensor.",
      .inputs = {{"values", "[R]", types, "most often ids"},
                 {"lengths", "[S]", kIndexTypes, "of the segments"},
                 Operand{"offsets", "[S+1]", kIndexTypes, "the running sum of lengths"}.optional(),
                 {"indices", "[N]", kIndexTypes, "the segments to take from each key"},
                 Operand{"weights", "[R]", kWideFloats, "gathered as values are"}.optional()},
      .outputs = {{"output", "[P]", "values", "those segments, end to end"},
                  {"output_lengths", "[Q]", "lengths", "their lengths"},
                  Operand{"output_weights", "[P]", "weights", "their weights"}.optional()},
      .attributes = {PickedSegments::batch_size_attribute()}};
}

Answers reference(const Call& call) {
  const Tensor& values = call.input("values");
  const PickedSegments segments(call);
  Answers answers = {{"output", segments.gather(values, "values")}, segments.output_lengths()};
  if (call.has("weights")) {
    const Tensor& weights = call.input("weights");
    answers.push_back({"output_weights", segments.gather(weights, "weights")});
  }
  return answers;
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
