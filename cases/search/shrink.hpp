#pragma once

#include "cases/text/case.hpp"

namespace kcts {

struct Shrunk {
  Case smallest;
  int steps = 0;
  int runs = 0;
};

/// Looks for the smallest valid case for which `still_fails` holds, and makes its lists uniform if
/// that adds little. The search has a fixed budget of work, so it repeats exactly, unless `give_up`
/// ends it first.
Shrunk shrink(const Case& failing, const std::function<bool(const Case&)>& still_fails,
              const std::function<bool()>& give_up);

/// The valid cases that one step of that search would try, and that are strictly simpler than `c`,
/// so that any search through them ends.
std::vector<Case> simpler_cases(const Case& c);

}  // namespace kcts
