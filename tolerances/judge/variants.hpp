#pragma once

#include "arch/architectures.hpp"
#include "reference/contracts/op.hpp"

namespace kcts {

/// A sentence that names a variant of the call (another value of one attribute, or FP8 inputs of
/// the other flavour) for which the wrong outputs in `call.observed` are right, where chance would
/// hardly make them so. Empty if there is none.
std::string matching_variant(const Op& op, const Call& call, const Architecture& arch);

}  // namespace kcts
