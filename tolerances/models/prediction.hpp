// The output of a grouped GEMM whose kernel runs each sum through a matrix unit in the order of k.
#pragma once

#include "arch/architectures.hpp"
#include "reference/contracts/op.hpp"

namespace kcts {

/// Refuses a call or an architecture for which there is no model, and says why.
Tensor predict(const std::string& op, const Call& call, const Architecture& arch);

/// Says which model gives every bit of `call.observed`, or that none does. Empty if there is no
/// model, or if the bits are no evidence of one because exact or plain f32 sums give them too.
/// The call's own mode is tried on all of `candidates` before the other one is.
std::string matching_model(const std::string& op, const Call& call,
                           const std::vector<Architecture>& candidates);

}  // namespace kcts
