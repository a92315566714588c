#pragma once

#include <set>

#include "device/emulator/execution.hpp"

namespace kcts::emu {

/// The architecture's limits on block size, grid, total threads and shared memory.
class LimitCheck : public Observer {
 public:
  void on_launch(Execution& run);
  void on_page(Execution& run, const Access& access);

 private:
  std::set<const Region*> variables_;
  int64_t static_bytes_ = 0;
};

}  // namespace kcts::emu
