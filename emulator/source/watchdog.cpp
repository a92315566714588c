#include "emulator/source/watchdog.hpp"

#include <ucontext.h>
#include <unistd.h>

#include "emulator/source/source_lines.hpp"

// The linker's bounds of the section that holds the access hooks.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char __start_kcts_hooks[], __stop_kcts_hooks[];

namespace kcts::emu {
namespace {

constexpr timespec kTick = {0, 20'000'000};
constexpr int kQuietTicks = 100;  // two seconds

Watchdog* active = nullptr;  // launches take turns, so there is at most one

const char* interrupted_at(const ucontext_t& context) {
  // NOLINTBEGIN(performance-no-int-to-ptr): a saved register
#ifdef __aarch64__
  return reinterpret_cast<const char*>(context.uc_mcontext.pc);
#else
  return reinterpret_cast<const char*>(context.uc_mcontext.gregs[REG_RIP]);
#endif
  // NOLINTEND(performance-no-int-to-ptr)
}

}  // namespace

Watchdog::Watchdog(Executor& executor) : executor_(executor) {
  active = this;
  struct sigaction action = {};
  action.sa_sigaction = [](int /*signal*/, siginfo_t* /*info*/, void* context) {
    if (active != nullptr) active->on_tick(interrupted_at(*static_cast<ucontext_t*>(context)));
  };
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
  [[maybe_unused]] static const int installed = sigaction(SIGVTALRM, &action, nullptr);

  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGVTALRM;
  event._sigev_un._tid = gettid();
  if (timer_t timer = nullptr; timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0) {
    const itimerspec period = {kTick, kTick};
    timer_settime(timer, 0, &period, nullptr);
    timer_ = timer;
  }
}

Watchdog::~Watchdog() {
  if (timer_) timer_delete(*timer_);
  active = nullptr;
}

// A thread that has made no step for seconds is in the kernel's own code and holds no lock, so it
// is safe to write a report and leave from the handler.
void Watchdog::on_tick(const char* pc) {
  Machine& machine = executor_.machine;
  const std::tuple seen(machine.block_serial, machine.steps, machine.thread,
                        int{executor_.pulse()});
  quiet_ticks_ = seen == last_seen_ && executor_.is_in_kernel() ? quiet_ticks_ + 1 : 0;
  last_seen_ = seen;
  if (quiet_ticks_ < kQuietTicks || (pc >= __start_kcts_hooks && pc < __stop_kcts_hooks)) return;
  // The linker's stubs for the hooks have no line to report. A later tick may find one.
  if (quiet_ticks_ < 2 * kQuietTicks && !has_source_line(pc + 1)) return;
  quiet_ticks_ = 0;
  machine.fail(Kind::never_ends, "a thread ran for 2 s without touching memory or synchronising",
               machine.place(pc + 1));
}

}  // namespace kcts::emu
