// The limits on a group of elements, which find an error that is small but widespread.
#pragma once

#include <algorithm>
#include <set>

#include "support/mix.hpp"
#include "tolerances/bounds/limits.hpp"

namespace kcts {

/// An output element that stands for its group in the aggregate limits.
struct Sample {
  Index element;
  Bits got;
  Sum sum;
  Group group;
};

/// Picks a fixed, evenly spread subset of each group, smaller where sums are long.
inline bool is_sampled(Index element, const Sum& sum, const Group& group) {
  constexpr Index kMost = 256;
  const auto ticket = static_cast<Index>(mix(0, element) % group.size);
  return ticket < kMost &&
         ticket < std::clamp<Index>((1 << 18) / std::max<Index>(sum.length, 1), 32, kMost);
}

struct AggregateResult {
  double largest_share = 0;  // of either limit, in any group; above 1 fails
  std::string evidence;      // about that group
  std::set<std::string> symptoms;
};

/// Judges the RMS and the bias of each group's errors.
AggregateResult judge_aggregate(const std::string& output, const Limits& limits,
                                const std::vector<Sample>& samples);

}  // namespace kcts
