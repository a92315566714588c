#pragma once

#include "arch/architectures.hpp"
#include "reference/contracts/op.hpp"

namespace kcts {

/// For a quantizer's outputs that are wrong: a sentence on the other recipes and presets under
/// which they are right. Empty if there are none.
std::string recipes_that_pass(const Op& op, const Call& call, const Architecture& arch);

/// For outputs that are right by `any` recipe: a sentence that names the exact ones that give these
/// bits. Empty for any other call.
std::string recipes_that_match(const Op& op, const Call& call, const Architecture& arch);

}  // namespace kcts
