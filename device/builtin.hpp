#pragma once

#include <kcts/plugin.h>

#include <map>
#include <string>
#include <vector>

namespace kcts {

// The suite's own kernels, as a plug-in like any other. A process can use one variant at a time.

/// The tuned kernels where they suit the call, and the portable ones elsewhere.
const kcts_plugin* builtin_plugin();
/// With a fault's name, these are the copy that has that fault, and offer only the op that it is
/// in.
const kcts_plugin* portable_plugin(const std::string& fault = "");

/// Each kernel that the launchers name, with the size of its argument on the host.
std::map<std::string, size_t>& builtin_kernels();

struct Fault {
  std::string name;
  std::string op;
  std::string summary;
};

/// The catalogue, in the order of device/faults.
const std::vector<Fault>& faults();

}  // namespace kcts
