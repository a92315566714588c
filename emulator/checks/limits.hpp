#pragma once

#include <optional>
#include <set>

#include "emulator/execution.hpp"

namespace kcts::emu {

/// The architecture's limits on block size, grid, total threads and shared memory.
class LimitCheck : public Observer {
 public:
  void on_launch(Execution& run);
  void on_kernel(Execution& run, const void* pc, int64_t most_threads);
  void on_page(Execution& run, const Access& access);

  /// The dynamic shared memory that the program has asked for, by the kernel's address.
  std::map<const void*, int64_t> opt_ins;

 private:
  [[nodiscard]] std::string shared_excess(const Execution& run) const;

  std::optional<int64_t> opt_in_;  // this kernel's
  std::set<const Region*> variables_;
  int64_t static_bytes_ = 0;
};

}  // namespace kcts::emu
