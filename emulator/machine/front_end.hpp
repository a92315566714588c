#pragma once

#include <string>

namespace kcts::emu {

/// What the machine and the checks ask of whatever executes a kernel's instructions.
class FrontEnd {
 public:
  /// `file:line` of the instruction that an event gave as `pc`.
  [[nodiscard]] virtual std::string line_of(const void* pc) const = 0;
  /// Every `pc` of the launch is within a few megabytes of this, and a multiple of 4 bytes apart.
  [[nodiscard]] virtual const void* code_base() const = 0;
  /// Of two threads that wait at different places: whether it is known which is further on.
  [[nodiscard]] virtual bool can_rank(int thread, int other) const = 0;
  /// Whether the caller is one of the kernel's threads.
  [[nodiscard]] virtual bool is_in_kernel() const = 0;
  /// From a kernel's thread: drops the block's threads where they stand, and does not return.
  virtual void abandon_block() = 0;
  /// Observers see an access before it is made. This asks for on_stored, once it has been.
  virtual void await_store() = 0;

 protected:
  ~FrontEnd() = default;
};

}  // namespace kcts::emu
