#pragma once

#include <optional>
#include <set>

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// The architecture's limits on block size, grid, total threads and shared memory.
class LimitCheck : public Observer {
 public:
  void on_launch(Machine& machine);
  void on_kernel(Machine& machine, const void* kernel, int64_t most_threads, int64_t shared_bytes);
  void on_page(Machine& machine, const Access& access);

  static void refuse_launch(Machine& machine, Kind kind, const std::string& what);

 private:
  [[nodiscard]] std::string shared_excess(const Machine& machine) const;

  std::optional<int64_t> opt_in_;  // this kernel's
  std::set<const Region*> variables_;
  int64_t static_bytes_ = 0;
};

}  // namespace kcts::emu
