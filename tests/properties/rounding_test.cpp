// The laws of decode and encode in every float format, and how the two flavours of FP8 relate.
#include <algorithm>

#include "laws.hpp"

namespace kcts {
namespace {

rc::Gen<DType> float_types() {
  DTypes floats;
  for (const Format& format : kFormats) {
    if (format.specials != Specials::integer) floats.push_back(format.dtype);
  }
  return types_among(floats);
}

rc::Gen<DType> ocp_types() { return types_among({DType::e4m3fn, DType::e5m2}); }

rc::Gen<std::vector<Bits>> several(const rc::Gen<Bits>& elements) {
  return rc::gen::container<std::vector<Bits>>(elements);
}

template <class Law>
void for_each_mode(const Law& law) {
  constexpr std::array kSaturationNames = {"saturation=all", "saturation=finite",
                                           "saturation=none"};
  constexpr std::array kRoundings = {std::pair{Rounding::nearest_even, "nearest_even"},
                                     std::pair{Rounding::nearest_away, "nearest_away"},
                                     std::pair{Rounding::toward_zero, "toward_zero"},
                                     std::pair{Rounding::away_from_zero, "away_from_zero"}};
  for (const Saturation saturation : kSaturations) {
    noting(kSaturationNames.at(static_cast<size_t>(saturation)), [&] {
      for (const auto& rounding : kRoundings) {
        noting(rounding.second, [&] { law(saturation, rounding.first); });
      }
    });
  }
}

/// e8m0 has no zero and no sign.
bool is_in_domain(DType dtype, double x) { return format_of(dtype).is_signed || x > 0; }

/// The values on either side of a magnitude, which are the same if it is one. They are found by
/// searching, and so owe nothing to `encode`.
struct Neighbours {
  double magnitude;
  double below;
  double above;
  bool below_is_even;

  static Neighbours of(DType dtype, double x) {
    const double magnitude = std::fabs(x);
    const Bits beyond = format_of(dtype).largest_finite() + 1;
    Bits code = 0;
    for (Bits step = std::bit_floor(beyond); step > 0; step /= 2) {
      if (code + step <= beyond && magnitude_of(dtype, code + step) <= magnitude) code += step;
    }
    const double below = magnitude_of(dtype, code);
    // With no mantissa, the lower significand is always 1, which is odd.
    return {magnitude, below, magnitude <= below ? below : magnitude_of(dtype, code + 1),
            format_of(dtype).mantissa_bits > 0 && code % 2 == 0};
  }

  [[nodiscard]] double chosen_by(Rounding rounding) const {
    if (rounding == Rounding::toward_zero) return below;
    if (rounding == Rounding::away_from_zero) return above;
    const double tie = (below + above) / 2;
    if (magnitude != tie) return magnitude < tie ? below : above;
    return rounding == Rounding::nearest_even && below_is_even ? below : above;
  }
};

double overflowed(DType dtype, double x, bool saturates) {
  const Specials specials = format_of(dtype).specials;
  if (saturates || specials == Specials::none) return std::copysign(max_finite(dtype), x);
  return specials == Specials::ieee ? std::copysign(INFINITY, x) : NAN;
}

RC_GTEST_PROP(RoundingLaws, FinitePatternsSurviveARoundTrip, ()) {
  const DType dtype = *float_types();
  const std::vector<Bits> all = *several(finite_patterns(dtype));
  for_each_mode([&](Saturation saturation, Rounding rounding) {
    for (const Bits bits : all) {
      RC_ASSERT(encode(dtype, decode(dtype, bits), saturation, rounding) == bits);
    }
  });
}

RC_GTEST_PROP(RoundingLaws, NanSurvivesARoundTripAndInfinityUnlessAllSaturates, ()) {
  const DType dtype = *float_types();
  const std::vector<Bits> all = *several(patterns(dtype));
  for_each_mode([&](Saturation saturation, Rounding rounding) {
    for (const Bits bits : all) {
      const double x = decode(dtype, bits);
      const bool saturates = std::isinf(x) && saturation == Saturation::all;
      RC_ASSERT(identical(decode(dtype, encode(dtype, x, saturation, rounding)),
                          saturates ? std::copysign(max_finite(dtype), x) : x));
    }
  });
}

RC_GTEST_PROP(RoundingLaws, ALargerCodeIsALargerMagnitude, ()) {
  const DType dtype = *float_types();
  for (const Bits code : *several(finite_magnitudes(dtype))) {
    RC_ASSERT(magnitude_of(dtype, code) < magnitude_of(dtype, code + 1));
  }
}

RC_GTEST_PROP(RoundingLaws, RoundingIsMonotonic, ()) {
  const DType dtype = *float_types();
  std::vector<double> rising;
  for (const auto [x] : *numbers(dtype)) {
    if (std::isnan(x)) continue;
    // Order is most at risk between the closest inputs.
    rising.insert(rising.end(), {std::nextafter(x, -INFINITY), x, std::nextafter(x, INFINITY)});
  }
  std::sort(rising.begin(), rising.end());
  for_each_mode([&](Saturation saturation, Rounding rounding) {
    double previous = -std::numeric_limits<double>::infinity();
    for (const double x : rising) {
      if (!is_in_domain(dtype, x)) continue;
      double rounded = decode(dtype, encode(dtype, x, saturation, rounding));
      if (std::isnan(rounded)) rounded = std::copysign(INFINITY, x);  // it stands for an overflow
      RC_ASSERT(previous <= rounded);
      previous = rounded;
    }
  });
}

RC_GTEST_PROP(RoundingLaws, EachModeChoosesItsNeighbourAndThenOverflows, ()) {
  const DType dtype = *float_types();
  for (const Number& number : *finite_numbers(dtype)) {
    const double x = number.value;
    if (!is_in_domain(dtype, x)) continue;
    const Neighbours neighbours = Neighbours::of(dtype, x);
    for_each_mode([&](Saturation saturation, Rounding rounding) {
      const double chosen = neighbours.chosen_by(rounding);
      double expected = chosen == 0 && is_fnuz(dtype) ? 0 : std::copysign(chosen, x);
      if (chosen > max_finite(dtype)) {
        expected = overflowed(dtype, x, saturation != Saturation::none);
      }
      RC_ASSERT(identical(decode(dtype, encode(dtype, x, saturation, rounding)), expected));
    });
  }
}

RC_GTEST_PROP(RoundingLaws, NoValueIsNearerThanTheNearest, ()) {
  const DType dtype = *float_types();
  const double least = format_of(dtype).is_signed ? -max_finite(dtype) : decode(dtype, 0);
  for (const auto [unclamped] : *finite_numbers(dtype)) {
    const double x = std::clamp(unclamped, least, max_finite(dtype));
    const Neighbours neighbours = Neighbours::of(dtype, x);
    for (const Rounding rounding : {Rounding::nearest_even, Rounding::nearest_away}) {
      const double rounded = decode(dtype, encode(dtype, x, Saturation::none, rounding));
      RC_ASSERT(std::fabs(rounded - x) == std::min(neighbours.magnitude - neighbours.below,
                                                   neighbours.above - neighbours.magnitude));
    }
  }
}

RC_GTEST_PROP(RoundingLaws, ATieGoesToTheEvenCodeOrAwayFromZero, ()) {
  const DType dtype = *float_types();
  const Format& format = format_of(dtype);
  for (const Bits code : *several(finite_magnitudes(dtype))) {
    if (code == format.largest_finite()) continue;
    const double tie = (decode(dtype, code) + decode(dtype, code + 1)) / 2;
    const Bits even = format.mantissa_bits > 0 ? code + code % 2 : code + 1;
    for (const Saturation saturation : kSaturations) {
      RC_ASSERT(encode(dtype, tie, saturation, Rounding::nearest_even) == even);
      RC_ASSERT(encode(dtype, tie, saturation, Rounding::nearest_away) == code + 1);
    }
  }
}

RC_GTEST_PROP(RoundingLaws, InfinitySaturatesOnlyIfAllDoes, ()) {
  const DType dtype = *float_types();
  const double x = *between(0, 1) == 0 ? INFINITY : -INFINITY;
  for_each_mode([&](Saturation saturation, Rounding rounding) {
    RC_ASSERT(identical(
        decode(dtype, encode(dtype, x, saturation, rounding)),
        is_in_domain(dtype, x) ? overflowed(dtype, x, saturation == Saturation::all) : NAN));
  });
}

constexpr Bits kFnuzNan = 0x80;
constexpr Bits kOcpNegativeZero = 0x80;

RC_GTEST_PROP(FlavourLaws, AByteMeansHalfAsMuchInFnuzWhichHasOneNanAndNoInfinity, ()) {
  const DType ocp = *ocp_types();
  const DType fnuz = other_flavour(ocp);
  for (const Bits byte : *several(patterns(ocp))) {
    const double in_ocp = decode(ocp, byte);
    const double in_fnuz = decode(fnuz, byte);
    if (byte == kFnuzNan) {
      RC_ASSERT(identical(in_ocp, -0.0) && std::isnan(in_fnuz));
    } else if (std::isfinite(in_ocp)) {
      RC_ASSERT(identical(in_fnuz, in_ocp / 2));
    } else {
      RC_ASSERT(std::isfinite(in_fnuz) && std::fabs(in_fnuz) > max_finite(ocp) / 2);
    }
  }
}

RC_GTEST_PROP(FlavourLaws, HalfTheValueRoundsToTheSameByteButForNegativeZero, ()) {
  const DType ocp = *ocp_types();
  const std::vector<Number> halves = *finite_numbers(other_flavour(ocp));
  for_each_mode([&](Saturation saturation, Rounding rounding) {
    for (const auto [half] : halves) {
      if (std::fabs(2 * half) > max_finite(ocp)) continue;
      const Bits byte = encode(ocp, 2 * half, saturation, rounding);
      RC_ASSERT(encode(other_flavour(ocp), half, saturation, rounding) ==
                (byte == kOcpNegativeZero ? 0 : byte));
    }
  });
}

RC_GTEST_PROP(FlavourLaws, AValueChangesFlavourIntactButAtTheExtremes, ()) {
  const DType from = *types_among(kFp8);
  const DType to = other_flavour(from);
  for (const Bits byte : *several(patterns(from))) {
    const double x = decode(from, byte);
    const double moved = round_to(to, x);
    if (!std::isfinite(x) || std::fabs(x) > max_finite(to)) {
      RC_ASSERT(std::isnan(moved));
    } else if (!is_fnuz(from)) {
      RC_ASSERT(identical(moved, x == 0 ? 0 : x));
    } else {
      // OCP's subnormals are twice as far apart, so the odd codes among them are ties.
      const bool is_tie = std::fabs(x) < least_normal(to) && byte % 2 == 1;
      RC_ASSERT(std::fabs(moved - x) == (is_tie ? decode(from, 1) : 0));
    }
  }
}

RC_GTEST_PROP(FlavourLaws, OcpToFnuzKeepsQTimesScale, ()) {
  const DType ocp = *ocp_types();
  const DType wide = *types_among(kWideFloats);
  const Shape shape = {*between(0, 24)};
  const Tensor q = *tensors(ocp, shape, patterns(ocp));
  const Tensor scale = *tensors(wide, shape, finite_patterns(wide));
  const Tensors out = outputs_of("ocp_to_fnuz", {{"q", q}, {"scale", scale}});
  const Tensor& q_fnuz = out.at("q_fnuz");
  const Tensor& scale_fnuz = out.at("scale_fnuz");
  RC_ASSERT(q_fnuz.dtype() == other_flavour(ocp));
  for (Index i = 0; i < q.size(); ++i) {
    if (!std::isfinite(q.value(i))) {
      RC_ASSERT(q_fnuz.bits(i) == kFnuzNan);
      continue;
    }
    RC_ASSERT(q_fnuz.bits(i) == (q.bits(i) == kOcpNegativeZero ? 0 : q.bits(i)));
    if (2 * std::fabs(scale.value(i)) > max_finite(wide)) {
      RC_ASSERT(scale_fnuz.value(i) == std::copysign(INFINITY, scale.value(i)));
    } else {
      RC_ASSERT(q_fnuz.value(i) * scale_fnuz.value(i) == q.value(i) * scale.value(i));
    }
  }
}

}  // namespace
}  // namespace kcts
