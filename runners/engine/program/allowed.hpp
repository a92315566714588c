#pragma once

#include "reference/contracts/op.hpp"
#include "tolerances/bounds/tolerance.hpp"

namespace kcts::program {

/// What each element of an output may hold, in a form that needs no reference to check. It is what
/// the judge allows, but for the limits on groups of elements.
struct Allowed {
  // As in harness.cuh. The reference's bits are always allowed.
  static constexpr uint8_t kAnything = 1;
  static constexpr uint8_t kNan = 2;
  static constexpr uint8_t kInfinity = 4;
  static constexpr uint8_t kMinusInfinity = 8;
  static constexpr uint8_t kRange = 16;

  Allowed(const Answer& answer, const Tolerance& tolerance);

  std::vector<uint8_t> rules;
  /// The least and the greatest finite value of each; empty unless elements may have several.
  std::vector<std::array<float, 2>> ranges;
};

}  // namespace kcts::program
