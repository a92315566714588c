// Where the stand-ins for vendors' libraries are, and how a process comes to use them.
#pragma once

#include <map>
#include <optional>

#include "arch/architectures.hpp"
#include "support/finding.hpp"

namespace kcts::emu {

/// Empty if it is not beside this library.
[[gnu::visibility("default")]] std::string stand_in_folder();
/// NVIDIA's are built only where CUDA's toolkit is.
[[gnu::visibility("default")]] bool has_stand_ins(const Architecture& arch);

/// The variables that give a child process the stand-ins, and adapt its PyTorch, Triton and pytest.
[[gnu::visibility("default")]] std::map<std::string, std::string> stand_in_environment(
    const Architecture& arch);

/// From now on, what asks for this vendor's libraries by name gets the stand-ins, if there are any.
/// Until another context is made current, they act as a chip of `arch` whose findings are dropped.
[[gnu::visibility("default")]] void load_stand_ins(const Architecture& arch);

/// Set once the process has asked for a driver's private interface. A static runtime asks only
/// once, and fails from then on without calling a stand-in.
[[gnu::visibility("default")]] std::optional<Finding>& private_interface_refusal();

}  // namespace kcts::emu
