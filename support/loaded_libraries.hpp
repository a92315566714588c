#pragma once

#include <string>
#include <vector>

namespace kcts {

/// The paths of the shared libraries that are in this process.
std::vector<std::string> loaded_libraries();

/// Why dlopen has just failed on `name`; empty if there is simply no such library.
std::string trouble_loading(const std::string& name);

}  // namespace kcts
