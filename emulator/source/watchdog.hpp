#pragma once

#include <csignal>
#include <ctime>
#include <optional>
#include <tuple>

#include "emulator/source/executor.hpp"

namespace kcts::emu {

/// While it lives, stops a thread that loops without ever calling the emulator, which no observer
/// could see. It counts the processor time of the host thread that made it.
class Watchdog {
 public:
  explicit Watchdog(Executor& executor);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

 private:
  void on_tick(const char* pc);

  Executor& executor_;
  std::optional<timer_t> timer_;
  std::tuple<uint64_t, uint64_t, int, int> last_seen_;
  int quiet_ticks_ = 0;
};

}  // namespace kcts::emu
