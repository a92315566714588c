// Fits a user's tensors to an op's contract, and refuses any for which it has no place.
#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// Leaves in `call.inputs` what the op reads, in the shapes that it takes, and gives its answers.
/// The outputs may lie among the inputs, as when one file holds both.
Answers fit_inputs(const Op& op, Call& call);

/// `given`, in the types and shapes of the answers. Copies of `inputs` may lie among them.
/// `stated` has the `key=value` words that were given, with spaces between.
Tensors fit_outputs(const Tensors& given, const Answers& answers, const Call& call,
                    const Tensors& inputs, const std::string& stated);

}  // namespace kcts
