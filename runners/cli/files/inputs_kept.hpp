#pragma once

#include <string>
#include <vector>

namespace kcts {

using Paths = std::vector<std::string>;

/// Refuses a command that would write over a file that it reads, however the two are spelt. An
/// input that is a folder stands for its results. `option` is the one that chose the outputs.
void require_inputs_kept(std::initializer_list<Paths> inputs, const Paths& outputs,
                         const char* option = "--out");

}  // namespace kcts
