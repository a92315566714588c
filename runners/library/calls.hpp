// What the library's functions share: reading their arguments, and answering.
#pragma once

#include <kcts/tracing.h>

#include "cases/search/constraints.hpp"
#include "runners/engine/tensors/safetensors.hpp"
#include "runners/engine/worker/execute.hpp"

namespace kcts {

/// Refuses null.
std::string given(const char* text, const char* name);
Case valid_case(const char* text, const char* name);
Constraints constraints_on(const std::string& op, const char* text);
TensorFile views_of(const kcts_tensor* tensors, size_t count);
const Architectures& known_architectures();

/// Gives `explain` the text that `work` makes, or the reason why there is none.
int telling(kcts_explain explain, void* user, const std::function<std::string()>& work);
std::string lines_of(const std::vector<Case>& cases);

/// Runs a case in this process. It gives `explain` the result, and returns the exit status.
int tell_result(Subject& subject, const Case& c, kcts_explain explain, void* user);

}  // namespace kcts
