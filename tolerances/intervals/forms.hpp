// The right values of an output's numbers, for each form of Latitude.
#pragma once

#include "reference/contracts/latitude.hpp"
#include "tolerances/intervals/interval.hpp"

namespace kcts {

/// Values before they are rounded to the output's type.
using IntervalSet = std::vector<Interval>;

struct Enclosure {
  std::function<IntervalSet(Index)> of;
  Saturation saturation = Saturation::none;
  /// They come from a formula, whose intervals may grow too wide to show anything.
  bool may_be_loose = false;
  /// If not, the reference's own bits are right whatever `of` gives.
  bool is_complete = false;
  /// Set if that formula is a user's reference.
  std::shared_ptr<const TracedValues> traced = nullptr;
  /// The element of `traced` that decides a number. Unset means the same.
  std::function<Index(Index)> deciding = nullptr;
};

Enclosure enclose(const GroupScales& scales);
Enclosure enclose(const GroupElements& elements);
Enclosure enclose(const Nvfp4Scales& scales);
Enclosure enclose(const Nvfp4Elements& elements);
Enclosure enclose(const TopChoice& choice);

inline Enclosure enclose(const Computed& computed) {
  return {[value = intervals_of(computed.value)](Index i) { return IntervalSet{value(i)}; },
          computed.saturation, true, false, computed.value.node().traced};
}

}  // namespace kcts
