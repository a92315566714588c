#include "emulator/source/path.hpp"

#include <algorithm>
#include <tuple>

namespace kcts::emu {

void Path::grow() {
  const size_t used = depth();
  levels_.resize(2 * used + 8);
  top_ = &levels_[used];
  last_ = &levels_.back();
}

Path::Rank Path::rank_against(const Path& other) const {
  const auto rank = [](auto mine, auto theirs) {
    return mine < theirs ? Rank::behind : Rank::ahead;
  };
  for (size_t i = 1; i <= std::min(depth(), other.depth()); ++i) {
    const Level& a = levels_[i];
    const Level& b = other.levels_[i];
    if (a.turn != b.turn || a.statement != b.statement)
      return rank(std::tie(a.turn, a.statement), std::tie(b.turn, b.statement));
    if ((a.traits & kBranches) != 0) {
      if (a.site != b.site) return Rank::unknown;
    } else if (a.calls != b.calls) {
      return rank(a.calls, b.calls);
    }
  }
  return Rank::unknown;
}

bool Path::leaves_loop_before(const Path& other) const {
  for (size_t i = 1; i <= std::min(depth(), other.depth()); ++i) {
    const Level& a = levels_[i];
    const Level& b = other.levels_[i];
    if ((a.traits & kLeavesLoop) != 0 && a.above == b.above && a.turn < b.turn) return true;
  }
  return false;
}

}  // namespace kcts::emu
