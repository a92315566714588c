#pragma once

#include <functional>
#include <map>
#include <vector>

#include "support/finding.hpp"

namespace kcts::emu {

/// Keeps the first finding of each kind in each kernel.
class Findings {
 public:
  /// Later findings are in this kernel. `launched` is its name as the launch spelt it, perhaps
  /// with template arguments, or through a pointer. Either name may have a namespace.
  void enter_kernel(std::string_view name, std::string_view launched);
  /// Whether this kernel has a finding of this kind, so that another need not be worded.
  [[nodiscard]] bool has(Kind kind) const { return ((found_ | hidden_) & bit_of(kind)) != 0; }
  /// Returns whether this kind is waived in this kernel.
  bool add(Kind kind, const std::string& what, const std::string& where);
  /// Gives those that are not waived, causes before effects, and starts afresh.
  std::vector<Finding> take();

  /// With `true`, keeps only the kinds that a real chip would show too.
  void act_as_silicon(bool on);

  /// Sees each finding as it is made, and returns true to waive it.
  std::function<bool(const Finding&)> listener;

 private:
  struct Kinds {
    uint32_t found = 0;
    uint32_t waived = 0;
  };

  static uint32_t bit_of(Kind kind) { return 1U << static_cast<int>(kind); }

  std::string kernel_;  // its bare name
  std::string title_;
  uint32_t found_ = 0;  // in this kernel
  uint32_t hidden_ = 0;
  std::map<std::string, Kinds> kinds_by_kernel_;
  std::vector<Finding> kept_;
};

}  // namespace kcts::emu
