#include "reference/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  const Tensor& values = call.input("values", kWideFloats, 1, kMostRowRank);
  const PickedSegments segments(call);
  return {{"output", segments.gather(values, "values")}, segments.output_lengths()};
}

const Registration<Op> registration(
    {.name = "jagged_index_select",
     .summary = "values, lengths, indices -> output, output_lengths",
     .attributes = {},
     .reference = reference});

}  // namespace
}  // namespace kcts
