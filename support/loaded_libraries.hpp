#pragma once

#include <string>
#include <vector>

namespace kcts {

/// The paths of the shared libraries that are in this process.
std::vector<std::string> loaded_libraries();

}  // namespace kcts
