#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <span>

#include "emulator/machine/machine.hpp"
#include "emulator/source/running.hpp"

namespace kcts::emu {

/// Runs the threads of one block on one host thread, each on a stack of its own.
///
/// This uses Boost.Context's raw switch: threads that are abandoned need no unwinding, and one that
/// ends without waiting hands its stack straight to the next, with no switch at all.
class Fibers {
 public:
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
    std::vector<Thread> threads;
  };

  explicit Fibers(Machine& machine) : machine_(machine) {}
  ~Fibers();
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;

  /// All the stacks, and the copy of the kernel's arguments. Accesses here need no checks.
  [[nodiscard]] std::span<std::byte> private_memory() const { return memory_; }

  void begin_launch();
  /// Only the first thread of a launch calls `enter_kernel`. This tells the others not to.
  static void note_kernel_entered();
  void begin_block();
  /// All of the block's threads have run to their end.
  void end_block() { are_threads_reusable_ = true; }
  Paused pause();
  void resume(Paused paused);
  /// Runs each of these threads until it waits or ends.
  void run(std::span<const int> queue);
  [[nodiscard]] bool is_running() const { return running_; }
  [[nodiscard]] bool is_abandoned() const { return abandoned_; }

  /// From a thread: lets the others run. Returns when `run` is next given this thread.
  void wait();
  [[noreturn]] void abandon();

  std::vector<Thread> threads;

 private:
  void map_stacks();
  using Continuation = boost::context::detail::fcontext_t;

  [[noreturn]] static void thread_main(boost::context::detail::transfer_t from);
  void clear_stacks();
  void make_current(int thread);
  void switch_away(Continuation* save);
  void save_origin(Continuation origin) const;

  Machine& machine_;
  std::span<std::byte> memory_;
  std::array<Continuation, kMostThreads> waiting_{};  // null until a thread first waits
  std::array<std::byte*, kMostThreads> tops_{};
  std::array<Dim3, kMostThreads> indices_{};
  std::vector<std::byte*> free_stacks_;
  std::byte* newest_stack_ = nullptr;
  int stacks_used_ = 0;
  Continuation scheduler_ = nullptr;
  Continuation* origin_ = nullptr;  // of the switch under way; null if nothing returns to it
  std::span<const int> queue_;
  bool running_ = false;
  bool abandoned_ = false;
  bool are_threads_reusable_ = false;
};

}  // namespace kcts::emu
