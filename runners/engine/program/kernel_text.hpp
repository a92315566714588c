#pragma once

#include <set>
#include <vector>

#include "device/sources/sources.hpp"

namespace kcts::program {

/// The source of some kernels as one text, with the suite's headers in place of their #includes.
class KernelText {
 public:
  explicit KernelText(const std::string& fault) : sources_(kernel_sources(fault)) {}

  /// These give what was not in the text before.
  std::string add_file(const std::string& name);
  /// Throws Unsupported if no file has that kernel.
  std::string add_kernel(const std::string& kernel);

  /// In which the kernels are.
  [[nodiscard]] const std::set<std::string>& namespaces() const { return namespaces_; }
  /// Whether the fault is in the software's conversions, which a GPU's own would bypass.
  [[nodiscard]] bool has_faulty_conversions() const;
  /// Whether any of it is for sm_90a alone.
  [[nodiscard]] bool needs_hopper() const;

 private:
  Sources sources_;
  std::set<std::string> added_;
  std::set<std::string> namespaces_;
};

}  // namespace kcts::program
