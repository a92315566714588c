// How the calls that compiled kernels make find the thread and the machine that they belong to.
#pragma once

#include "emulator/source/path.hpp"

/// In one of those calls: the place in the kernel that made it.
#define KCTS_CALLER __builtin_return_address(0)

namespace kcts::emu {

class Executor;

/// What this front end keeps for each of a block's threads.
struct Thread {
  Path path;
  uint64_t result = 0;  // of its shuffle or vote
  int waiting_loops = 0;
  // Its last atomic or volatile read, and how many times running it has been the same.
  int repeats = 0;
  const std::byte* polled = nullptr;
  uint64_t polled_value = 0;
};

/// Host code in an instrumented file makes the same calls as kernels do. For it the pointers are
/// null and all memory is private, so it runs unchecked, even while another host thread launches.
struct Running {
  uintptr_t private_start = 0;
  uintptr_t private_bytes = ~uintptr_t{0};
  Executor* executor = nullptr;
  Thread* thread = nullptr;
};

// Every load and store reads this. A shared library's default model would add a call to each.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Running running;

/// Whether an address is in a thread's stack or the kernel's arguments, which need no checks.
[[gnu::always_inline]] inline bool is_private(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - running.private_start < running.private_bytes;
}

}  // namespace kcts::emu
