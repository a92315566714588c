#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <span>

#include "emulator/execution.hpp"

namespace kcts::emu {

/// Runs the threads of one block on one host thread, each on a stack of its own.
///
/// This uses Boost.Context's raw switch: threads that are abandoned need no unwinding, and one that
/// ends without waiting hands its stack straight to the next, with no switch at all.
class Fibers {
 public:
  using Context = boost::context::detail::fcontext_t;

  /// The threads of a block that is put aside. Their stacks return to the same addresses.
  struct Paused {
    struct Stack {
      int thread;
      std::byte* top;
      std::vector<std::byte> bytes;
    };
    std::vector<Stack> stacks;
    std::vector<std::byte*> free_stacks;
    int stacks_used;
  };

  static constexpr size_t kArgumentBytes = size_t{1} << 16;

  explicit Fibers(Execution& run);

  /// All the stacks, and the copy of the kernel's arguments. Accesses here need no checks.
  [[nodiscard]] std::span<std::byte> private_memory() const { return memory_; }

  void begin_launch();
  void begin_block();
  [[nodiscard]] Paused pause() const;
  void resume(const Paused& paused);
  /// Runs each of these threads until it waits or ends.
  void run(std::span<const int> threads);
  [[nodiscard]] bool is_running() const { return running_; }
  [[nodiscard]] bool is_abandoned() const { return abandoned_; }

  /// From a thread: lets the others run. Returns when `run` is next given this thread.
  void wait();
  [[noreturn]] void abandon();

 private:
  [[noreturn]] static void thread_main(boost::context::detail::transfer_t from);
  void make_current(int thread);
  void switch_away(Context* save);

  Execution& run_;
  std::span<std::byte> memory_;
  std::array<Context, kMostThreads> contexts_{};  // null until a thread first waits
  std::array<std::byte*, kMostThreads> tops_{};
  std::array<Dim3, kMostThreads> indices_{};
  std::vector<std::byte*> free_stacks_;
  std::byte* newest_stack_ = nullptr;
  int stacks_used_ = 0;
  Context scheduler_ = nullptr;
  std::span<const int> queue_;
  bool running_ = false;
  bool abandoned_ = false;
};

}  // namespace kcts::emu
