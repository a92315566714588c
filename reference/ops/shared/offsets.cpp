#include "reference/ops/shared/offsets.hpp"

#include <algorithm>

namespace kcts {
namespace {

/// Why no tensor can have this size; empty if one can.
std::string_view flaw_of(Index size) {
  if (size < 0) return "is negative";
  return size > kMostElements ? "is past the limit of 2^40" : "";
}

}  // namespace

void require_rising(const Tensor& list, const std::string& name, Index limit) {
  if (list.is_known_below(std::min(limit, kMostElements) + 1)) return;
  Index last = 0;
  for (Index i = 0; i < list.size(); ++i) {
    const Index value = list.integer(i);
    require(value >= last, "{}[{}] = {} falls below {}: the list must not decrease", name, i, value,
            last);
    require(value <= limit, "{}[{}] = {} overruns the dimension, whose size is {}", name, i, value,
            limit);
    last = value;
  }
}

Offsets::Offsets(const Call& call, const std::string& name, Index limit) : list_(call.input(name)) {
  require(list_.size() > 0, "'{}' is empty, but must start with 0", name);
  require(first(0) == 0, "{}[0] = {}, but the list must start with 0", name, first(0));
  require_rising(list_, name, limit);
}

Index Offsets::longest() const {
  Index most = 0;
  for (Index segment = 0; segment < segments(); ++segment) most = std::max(most, length(segment));
  return most;
}

Offsets::Place Offsets::place_of(Index position) const {
  // Elements are mostly read in order. The guess is checked, so it may come from another list.
  thread_local Index guess = 0;
  if (guess < segments()) {
    const Index start = first(guess);
    if (start <= position && position < first(guess + 1)) return {guess, position - start};
  }
  Index low = 0;
  for (Index high = list_.size(); high - low > 1;) {
    const Index middle = (low + high) / 2;
    (first(middle) <= position ? low : high) = middle;
  }
  guess = low;
  return {low, position - first(low)};
}

Index size_at(const Call& call, const std::string& name, Index entry) {
  const Index size = call.input(name).integer(entry);
  require(flaw_of(size).empty(), "{}[{}] = {} {}", name, entry, size, flaw_of(size));
  return size;
}

std::optional<Index> optional_size(const Call& call, const std::string& name) {
  if (!call.has(name)) return std::nullopt;
  const Index size = call.input(name).integer(0);
  require(flaw_of(size).empty(), "{} = {} {}", name, size, flaw_of(size));
  return size;
}

}  // namespace kcts
