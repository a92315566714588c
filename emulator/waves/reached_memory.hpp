// What every front end does with the bytes that a thread reaches: their taints, and the transfers
// that own them.
#pragma once

#include "emulator/waves/executor.hpp"

namespace kcts::emu {

/// Of one element, which is undefined only if all its bytes are.
inline Taint taint_of_element(const Taint* taints, size_t bytes) {
  Taint taint = 0;
  for (size_t i = 0; i < bytes; ++i) {
    if (taints[i] == 0) return 0;
    taint = std::max(taint, taints[i]);
  }
  return taint;
}

/// One thread, at one instruction.
struct Accessor {
  // What a load makes of kUnwrittenMemory.
  [[nodiscard]] Taint origin_in_shared(const SharedMemory& memory, uint32_t offset) const;
  [[nodiscard]] Taint origin_in_local() const;

  /// Writes what has been reached. A computed, undefined value may not go to global memory.
  void put(Reached to, const void* from, size_t bytes, Taint taint) const;

  /// Reports an access that comes before the wait for a transfer of its bytes.
  void require_landed(const SharedMemory& memory, uint32_t offset, size_t bytes, AccessKind kind,
                      bool is_asynchronous) const;
  /// The transfer counts as this thread's access until now.
  void complete(const Transfer& transfer) const;

  /// For shared and local memory, which `name` names.
  [[noreturn]] void fail_misaligned(const std::string& name, uint64_t address,
                                    size_t alignment) const;
  [[nodiscard]] std::string place() const;

  WaveExecutor& executor;
  int thread;
  const void* pc;
};

}  // namespace kcts::emu
