// The kernels that KCTS_EXPORT has named.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "device/interface/exports.hpp"

namespace kcts {

struct ExportedKernel {
  std::string file;
  std::vector<ValueType> parameters;
  ThreadEntry entry = nullptr;
  /// Its patched copies, by the name of the fault.
  std::map<std::string, ThreadEntry> faulty_entries;

  /// The fault's copy if it has one, and otherwise the correct kernel.
  [[nodiscard]] ThreadEntry entry_with(const std::string& fault) const;
};

/// By name.
const std::map<std::string, ExportedKernel>& exported_kernels();

}  // namespace kcts
