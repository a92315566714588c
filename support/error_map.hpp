#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kcts {

/// Where an output is wrong, seen as a matrix whose columns run along its last axis.
struct ErrorMap {
  std::string output;
  std::vector<int64_t> shape;
  /// A character for each cell of a coarse grid: '.' if it is right, else '1' to '9' by the share
  /// of its elements that are wrong.
  std::vector<std::string> cells;
};

}  // namespace kcts
