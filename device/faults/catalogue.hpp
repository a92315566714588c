#pragma once

#include <kcts/plugin.h>

#include <string>
#include <vector>

namespace kcts {

struct Fault {
  std::string name;
  std::string op;
  std::string summary;
  /// Offers that op alone. It has no constraints, so every fault meets the same test cases.
  kcts_plugin plugin;
  /// The same with its kernels as PTX. It declines every case unless the build has made that.
  kcts_plugin compiled;
};

/// In the order of this folder's .cmake files.
const std::vector<Fault>& faults();

}  // namespace kcts
