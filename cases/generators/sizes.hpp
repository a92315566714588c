#pragma once

#include "cases/generators/fields.hpp"

namespace kcts::gen {

struct SizeRules {
  Index least;
  Index alignment;  // of widths
};

/// The sizes that `given` lacks. They take turns, in any order, at what is left of the budget.
rc::Gen<Settings> sizes(const std::string& op, const Settings& given, const Wish& wish,
                        const SizeRules& rules);

}  // namespace kcts::gen
