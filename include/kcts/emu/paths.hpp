// What the rewriter adds to device code, so that the emulator knows where in the source each
// thread is: in which calls, which iteration of each loop, and which statement.
#pragma once

#include <cstdint>

namespace kcts::emu {

// Traits of a statement.
inline constexpr unsigned kBranches = 1;    // `?:`, `&&` or `||` chooses between several meetings
inline constexpr unsigned kLeavesLoop = 2;  // a thread that reaches it will leave the loop
inline constexpr unsigned kUnordered = 4;   // its place says nothing of when it runs

void enter_level(uint32_t function, unsigned traits, const void* caller) noexcept;
void leave_level() noexcept;
void end_iteration() noexcept;
void enter_statement(uint32_t statement, unsigned traits) noexcept;
void count_waiting_loops(int change) noexcept;
/// The result of the atomic update just made is not used, so it learns nothing of other threads.
void ignore_result() noexcept;

#define KCTS_AT_RUN_TIME(call) \
  if (!__builtin_is_constant_evaluated()) call

[[gnu::always_inline]] constexpr void reach(uint32_t statement, unsigned traits) {
  KCTS_AT_RUN_TIME(enter_statement(statement, traits));
}

/// Lives as long as a call or a loop.
struct Nested {
  [[gnu::always_inline]] constexpr Nested(uint32_t function, unsigned traits) {
    KCTS_AT_RUN_TIME(enter_level(function, traits, __builtin_return_address(0)));
  }
  [[gnu::always_inline]] constexpr ~Nested() { KCTS_AT_RUN_TIME(leave_level()); }
};

struct Iteration {
  [[gnu::always_inline]] constexpr ~Iteration() { KCTS_AT_RUN_TIME(end_iteration()); }
};

/// Lives as long as a loop that may be waiting for another thread.
struct Waiting {
  [[gnu::always_inline]] constexpr Waiting() { KCTS_AT_RUN_TIME(count_waiting_loops(1)); }
  [[gnu::always_inline]] constexpr ~Waiting() { KCTS_AT_RUN_TIME(count_waiting_loops(-1)); }
};

#undef KCTS_AT_RUN_TIME

}  // namespace kcts::emu
