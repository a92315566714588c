#pragma once

#include <kcts/plugin.h>

#include <string>

namespace kcts {

/// Loads `builtin`, `faulty:NAME` or the path of a shared library. Only workers do this.
const kcts_plugin& load_implementation(const std::string& name);

}  // namespace kcts
