#pragma once

#include <string>

namespace kcts {

/// What built a target's kernels, and what ran them. Each is empty where it is not known.
struct Software {
  std::string compiler;  // of the suite's kernels, with its version
  std::string flags;
  std::string kernels;        // a digest of the files that --kernels loaded
  std::string kernel_driver;  // the version of the driver's half in the OS
  std::string firmware;
};

}  // namespace kcts
