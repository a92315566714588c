// Where the stand-ins for vendors' libraries are, and how a process comes to use them.
#pragma once

#include <string>

#include "arch/architectures.hpp"

namespace kcts::emu {

/// Empty if this build has none.
[[gnu::visibility("default")]] std::string stand_in_folder();

/// From now on, what asks for this vendor's libraries by name gets the stand-ins, if there are any.
/// Until another context is made current, they act as a chip of `arch` whose findings are dropped.
[[gnu::visibility("default")]] void load_stand_ins(const Architecture& arch);

}  // namespace kcts::emu
