#include <cmath>

#include "reference/contracts/any_value.hpp"
#include "reference/ops/shared/jagged.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "jagged_to_padded_dense",
          .summary = "Pads the segments of a jagged tensor to one length.",
          .inputs = {{"values", "[R, D] | [R]", kJaggedTypes, "the rows"},
                     levels_operand("offsets"),
                     Operand{"max_lengths", "[] | [L]", kIndexTypes,
                             "each jagged dimension's size; by default its longest segment's"}
                         .optional()
                         .given_inline()},
          .outputs = {{"output", "[B, ...]", "values", "[B, max_lengths..., D]"}},
          .attributes = {Attribute::real("padding_value", "0", "what fills the rest").with_sign()}};
}

/// The size of each jagged dimension in the output: as given, or that of its longest segment.
Shape max_lengths(const Call& call, const std::vector<Offsets>& levels) {
  Shape lengths;
  if (!call.has("max_lengths")) {
    for (const Offsets& level : levels) lengths.push_back(level.longest());
    return lengths;
  }
  const Tensor& given = call.input("max_lengths");
  require(given.size() == std::ssize(levels),
          "'max_lengths' has {} entries, but must have one for each of {} lists of offsets",
          given.size(), levels.size());
  for (Index i = 0; i < given.size(); ++i) lengths.push_back(size_at(call, "max_lengths", i));
  return lengths;
}

/// PyTorch makes a 16-bit float from a double by way of f32.
Bits padding_of(const Call& call, DType dtype) {
  const double value = call.attributes.real("padding_value");
  if (format_of(dtype).specials != Specials::integer)
    return encode(dtype, round_to(DType::f32, value));
  require(std::fabs(value) < power_of_two(8 * format_of(dtype).bytes - 1),
          "padding_value = {} does not fit in {}", value, name_of(dtype));
  return encode(dtype, value);
}

Answers reference(const Call& call) {
  const Tensor& values = call.input("values");
  const std::vector<Offsets> levels = jagged_levels(call, values.dim(0));
  const Shape lengths = max_lengths(call, levels);
  const Bits padding = padding_of(call, values.dtype());
  const Index width = values.row_size();
  const Index rows_a_batch = element_count(lengths);

  Shape shape = lengths;
  shape.insert(shape.begin(), levels.front().segments());
  if (values.rank() == 2) shape.push_back(width);
  // Any NaN stands for a padding of NaN.
  const bool pads_with_nan = std::isnan(decode(values.dtype(), padding));
  const std::optional<Tensor> given =
      pads_with_nan ? observed(call, "output", shape) : std::nullopt;
  const auto source_of = [=](Index i) -> std::optional<Index> {
    const Index row = i / width;
    Index segment = row / rows_a_batch;
    Index step = rows_a_batch;
    for (size_t level = 0; level < levels.size(); ++level) {
      step /= lengths[level];
      const Index within = row / step % lengths[level];
      if (within >= levels[level].length(segment)) return std::nullopt;
      segment = levels[level].first(segment) + within;
    }
    return segment * width + i % width;
  };
  const auto element = [=](Index i) {
    if (const std::optional<Index> source = source_of(i)) return values.bits(*source);
    return given && std::isnan(given->value(i)) ? given->bits(i) : padding;
  };
  Answer output{"output", {values.dtype(), shape, element}};
  if (pads_with_nan && !given) output.is_unspecified = [=](Index i) { return !source_of(i); };
  return {output};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
