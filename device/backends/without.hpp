#pragma once

#include <string>
#include <vector>

#include "device/interface/native_paths.hpp"

namespace kcts {

/// The native paths that a run does without.
class Without {
 public:
  Without() = default;
  /// Refuses a name that is no feature's.
  explicit Without(const std::vector<std::string>& names);

  [[nodiscard]] bool has(NativePath path) const {
    return (bits_ >> static_cast<int>(path) & 1) != 0;
  }
  /// Each once, in one order.
  [[nodiscard]] std::vector<const char*> names() const;
  /// As kernels read it.
  [[nodiscard]] uint32_t bits() const { return bits_; }

  /// The variable that holds those bits in a module of the suite's.
  static constexpr const char* kVariable = "kcts_without";

 private:
  uint32_t bits_ = 0;
};

}  // namespace kcts
