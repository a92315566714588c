// The text of the suite's kernels, which is built into the program.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace kcts {

/// Each file by the name that it is included as, such as "kcts/kernel.hpp".
using Sources = std::map<std::string, std::string_view>;

/// With the patched files of `fault`, if that is not empty.
Sources kernel_sources(const std::string& fault = "");

/// Of the correct kernels. Code from other sources may take other arguments.
std::string kernel_sources_digest();

}  // namespace kcts
