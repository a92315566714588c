// What the wave machine asks of a front end.
#pragma once

#include <memory>

#include "emulator/waves/shared_memory.hpp"

namespace kcts::emu {

class WaveExecutor;
struct ResidentBlock;

/// A wave's registers, and its place in the code. It serves one block after another.
class WaveState {
 public:
  virtual ~WaveState() = default;
  virtual void begin() = 0;
  /// Runs until no lane is runnable, or the wave lets others run.
  virtual void run() = 0;
};

/// A kernel, decoded.
class WaveCode {
 public:
  [[nodiscard]] virtual std::string line_of(const void* pc) const = 0;
  /// As FrontEnd::code_base.
  [[nodiscard]] virtual const void* base() const = 0;
  /// Comes once the executor has the caller's arguments. It may add to them, or refuse the launch.
  virtual void begin_launch(WaveExecutor& /*executor*/) {}
  /// The wave may outlive this code, but is then only destroyed.
  virtual std::unique_ptr<WaveState> make_wave(WaveExecutor& executor, ResidentBlock& block,
                                               int number) = 0;

  SharedLayout shared_layout;
  /// Waves are kept for later launches while this stays the same.
  uint64_t serial = next_serial();

 protected:
  ~WaveCode() = default;
};

}  // namespace kcts::emu
