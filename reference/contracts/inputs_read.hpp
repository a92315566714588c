#pragma once

#include <set>

#include "reference/contracts/op.hpp"

namespace kcts {

/// The op's answers. Adds to `names` each input that its reference takes from `call`.
Answers answers_noting_inputs(const Op& op, const Call& call, std::set<std::string>& names);

}  // namespace kcts
