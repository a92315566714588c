#include "tolerances/intervals/traced.hpp"

namespace kcts {

void Screening::merge(const Screening& later) {
  outside.insert(outside.end(), later.outside.begin(), later.outside.end());
  seen += later.seen;
  loose += later.loose;
  undecided += later.undecided;
  astray += later.astray;
  is_plainly_astray |= later.is_plainly_astray;
  if (!example) example = later.example;
}

// Any large output has a few elements that cancel by chance, or that lie on a step of a function.
bool Screening::is_weak() const {
  constexpr Index kFewChoices = 64;
  return loose > seen / 4 || (seen >= kFewChoices && loose + undecided > seen / 2) ||
         astray > 1 + seen / 64 || is_plainly_astray;
}

}  // namespace kcts
