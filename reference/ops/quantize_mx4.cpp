#include <algorithm>

#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {
      .name = "quantize_mx4",
      .summary = "Quantizes to FBGEMM's packed MX4.",
      .inputs = {{"x", "[..., C]", kWideFloats, "the values"}},
      .outputs = {{"q", "[..., 17*ceil(C/32)]", DType::u8, "groups of 32 elements and a scale"}},
      .attributes = {Attribute::choice("rounding_mode", {"nearest", "floor", "even", "ceil"},
                                       "how log2(amax) is rounded"),
                     nibble_order_attribute(), negative_zero_attribute()}};
}

/// Whether log2(amax) rounds up, given amax's significand in [1, 2).
using RoundsUp = bool (*)(double);
const std::map<std::string, RoundsUp> kRoundings = {
    {"nearest", [](double significand) { return significand * significand > 2; }},
    {"floor", [](double) { return false; }},
    // FBGEMM first rounds amax to e2m1's two bits; despite the name, the tie goes down.
    {"even", [](double significand) { return significand > 1.75; }},
    {"ceil", [](double significand) { return significand > 1; }}};

/// A group of zeros has the least exponent, and a group with an infinity the largest.
int exponent_for(float amax, RoundsUp rounds_up) {
  constexpr int kLargest = 125;
  if (amax == 0) return -kMxBias;
  if (std::isinf(amax)) return kLargest;
  const int below = std::ilogb(amax);
  return std::clamp(below + (rounds_up(amax / power_of_two(below)) ? 1 : 0) - 2, -kMxBias,
                    kLargest);
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const RoundsUp rounds_up = kRoundings.at(call.attributes.word("rounding_mode"));
  const bool low_first = call.attributes.word("nibble_order") == "low_first";
  const bool keeps_negative_zero = call.attributes.word("negative_zero") == "keep";
  const MxBlocks groups(x, [=](float amax) { return exponent_for(amax, rounds_up); });

  const Index across = groups.scale_shape().back();
  const Tensor q(DType::u8, with_last(x.shape(), across * kMx4Bytes), [=](Index i) {
    const Index group = i / kMx4Bytes;
    if (i % kMx4Bytes == kMx4Bytes - 1) return groups.scale_bits(group);
    const auto code = [&](Index col) -> Bits {
      const Bits bits = encode(DType::e2m1, groups.scaled(group / across, col), Saturation::all,
                               Rounding::nearest_away);
      return decode(DType::e2m1, bits) == 0 && !keeps_negative_zero ? 0 : bits;
    };
    const Index col = group % across * kMxBlock + i % kMx4Bytes * 2;
    return low_first ? code(col) | code(col + 1) << 4 : code(col) << 4 | code(col + 1);
  });
  const auto under_nan = [=](Index i) {
    return i % kMx4Bytes != kMx4Bytes - 1 && groups.scale_bits(i / kMx4Bytes) == kMxNan;
  };
  return {{.name = "q", .value = q, .is_unspecified = under_nan}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
