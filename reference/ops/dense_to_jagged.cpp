#include "reference/ops/shared/jagged.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "dense_to_jagged",
          .summary = "Cuts the padding from a dense tensor.",
          .inputs = {{"dense", "[B, ...]", kJaggedTypes, "[B, max_lengths..., D]"},
                     levels_operand("x_offsets"),
                     Operand{"total_L", "[] | [1]", kIndexTypes, "R; by default the last offset"}
                         .optional()
                         .given_inline()},
          .outputs = {{"output", "[R, D] | [R]", "dense", "the rows"}}};
}

/// Rows that `dense` is too short to hold, and rows past the last offset, are +0.
Answers reference(const Call& call) {
  const std::optional<Index> total = optional_size(call, "total_L");
  const std::vector<Offsets> levels = jagged_levels(call, total.value_or(kMostElements));
  const Tensor& dense = call.input("dense");
  require_rank(dense.shape(), "dense", levels.size() + 1, levels.size() + 2);
  require(dense.dim(0) == levels.front().segments(),
          "'dense' has shape {}, but the offsets describe a batch of {}", to_string(dense.shape()),
          levels.front().segments());

  Shape shape = {total.value_or(levels.back().total())};
  if (dense.rank() == levels.size() + 2) shape.push_back(dense.shape().back());
  const Index width = shape.size() == 2 ? shape[1] : 1;
  const auto element = [=](Index i) -> Bits {
    Index position = i / width;
    Index source = i % width;
    Index step = width;
    for (size_t level = levels.size(); level-- > 0;) {
      const auto [segment, within] = levels[level].place_of(position);
      if (segment == levels[level].segments() || within >= dense.dim(level + 1)) return 0;
      source += within * step;
      step *= dense.dim(level + 1);
      position = segment;
    }
    return dense.bits(position * step + source);
  };
  return {{"output", {dense.dtype(), shape, element}}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
