#include "emulator/checks/progress.hpp"

#include <fmt/core.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

// The linker's bounds of the section that holds the access hooks.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char __start_kcts_hooks[], __stop_kcts_hooks[];

namespace kcts::emu {
namespace {

/// A case that is run whole has at most 2^23 multiply-adds; this is eight steps for each.
constexpr uint64_t kPatience = uint64_t{1} << 26;
constexpr long kTimerNanoseconds = 20'000'000;
constexpr int kQuietTimerTicks = 100;  // two seconds of processor time

struct Watch {
  Execution* run = nullptr;
  const volatile int* pulse = nullptr;  // changes with every step
  std::tuple<uint64_t, uint64_t, int, int> last_seen;
  int quiet_ticks = 0;
} watch;

const char* interrupted_at(const ucontext_t& context) {
  // NOLINTBEGIN(performance-no-int-to-ptr): a saved register
#ifdef __aarch64__
  return reinterpret_cast<const char*>(context.uc_mcontext.pc);
#else
  return reinterpret_cast<const char*>(context.uc_mcontext.gregs[REG_RIP]);
#endif
  // NOLINTEND(performance-no-int-to-ptr)
}

// A thread that has made no step for seconds is in the kernel's own code and holds no lock, so it
// is safe to write a report and leave from the handler.
void on_timer(int /*signal*/, siginfo_t* /*info*/, void* context) {
  Execution& run = *watch.run;
  const std::tuple seen(run.block_serial, run.steps, run.thread, int{*watch.pulse});
  watch.quiet_ticks = seen == watch.last_seen && is_block_running() ? watch.quiet_ticks + 1 : 0;
  watch.last_seen = seen;
  const char* pc = interrupted_at(*static_cast<ucontext_t*>(context));
  if (watch.quiet_ticks < kQuietTimerTicks || (pc >= __start_kcts_hooks && pc < __stop_kcts_hooks))
    return;
  watch.quiet_ticks = 0;
  run.fail(Kind::never_ends, "a thread ran for 2 s without touching memory or synchronising",
           run.place(pc + 1));
}

/// The timer counts the processor time of the thread that launches, and interrupts that thread.
void set_timer(long nanoseconds) {
  thread_local timer_t timer = [] {
    struct sigaction action = {};
    action.sa_sigaction = on_timer;
    action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
    sigaction(SIGVTALRM, &action, nullptr);
    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGVTALRM;
    event._sigev_un._tid = gettid();
    timer_t created = nullptr;
    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &created);
    return created;
  }();
  const itimerspec period = {{0, nanoseconds}, {0, nanoseconds}};
  timer_settime(timer, 0, &period, nullptr);
}

}  // namespace

void ProgressCheck::on_launch(Execution& run) {
  watch = {&run, &run.fuel, {}, 0};
  set_timer(kTimerNanoseconds);
}

void ProgressCheck::on_launch_end(Execution& /*run*/) { set_timer(0); }

void ProgressCheck::on_tick(Execution& run) const {
  if (idle_steps(run) <= kPatience) return;
  if (run.is_starved) {
    return run.not_modelled("blocks that wait for more blocks than it holds at once",
                            run.place(last_pc));
  }
  if (!has_waited && !run.is_bounded) {
    return run.not_modelled(
        fmt::format("a block that makes more than {} steps without reaching new memory", kPatience),
        run.place(last_pc));
  }
  run.fail(Kind::never_ends,
           fmt::format("a block made {} steps without ending or reaching new memory", kPatience),
           run.place(last_pc));
}

}  // namespace kcts::emu
