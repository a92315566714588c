#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// The family's own large cases, and those that take each size past the limits of a launch and each
/// operand past those of 32-bit arithmetic, as far as an implementation's constraints allow.
LargeCases large_cases(const std::string& op, const std::string& constraints);

}  // namespace kcts
