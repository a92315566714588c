#include "reference/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "jagged_index_select",
          .summary = "Gathers whole segments of rows.",
          .inputs = {{"values", "[R, ...]", kWideFloats, "the rows"},
                     {"lengths", "[S]", kIndexTypes, "of the segments"},
                     {"indices", "[N]", kIndexTypes, "the segments to take"}},
          .outputs = {{"output", "[P, ...]", "values", "those segments, end to end"},
                      {"output_lengths", "[N]", "lengths", "their lengths"}}};
}

Answers reference(const Call& call) {
  const Tensor& values = call.input("values");
  const PickedSegments segments(call);
  return {{"output", segments.gather(values, "values")}, segments.output_lengths()};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
