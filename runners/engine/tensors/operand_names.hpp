// Finds an op's operands in a file that has other names for them, or holds much else.
#pragma once

#include "runners/engine/tensors/safetensors.hpp"

namespace kcts {

/// `names` are words such as `x=NAME`, or for a list `input.0=NAME`, or `input=NAME` for its next
/// member. If one is about an operand that the file is read for, then tensors that are no operands
/// are dropped. An op's only input takes a file's only tensor. Refuses a type that no op takes.
TensorFile with_operand_names(TensorFile file, const Op& op, const std::vector<std::string>& names,
                              bool has_inputs, bool has_outputs);

}  // namespace kcts
