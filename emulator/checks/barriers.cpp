#include "emulator/checks/barriers.hpp"

#include <fmt/core.h>

#include <bit>

namespace kcts::emu {
namespace {

bool are_together(const Thread& a, const Thread& b) {
  return a.call.site.order == b.call.site.order && a.call.site.line == b.call.site.line &&
         (a.place == b.place || a.place == Path::kUnknown || b.place == Path::kUnknown);
}

void report_divergence(Execution& run, int waiter, int stray) {
  const Thread& a = run.states[waiter];
  const Thread& b = run.states[stray];
  const std::string where =
      fmt::format("{}\nand at {}", run.place(a.call.site, waiter), run.place(b.call.site, stray));
  if (a.call.site.order != b.call.site.order || a.call.site.line != b.call.site.line) {
    run.report(Kind::barrier_divergence, "threads of one block wait at different barriers", where);
  } else if (a.path.rank_against(b.path) == Path::Rank::unknown) {
    run.not_modelled("whether threads that part within one expression reach the same barrier",
                     where);
  } else {
    run.report(
        Kind::barrier_divergence,
        "threads of one block reach a barrier by different calls, or in different iterations",
        where);
  }
}

}  // namespace

void BarrierCheck::on_barrier(Execution& run) {
  int waiter = -1;
  int stray = -1;
  int leaver = -1;
  int left = 0;
  for (int number = 0; number < std::ssize(run.waves); ++number) {
    const Wave& wave = run.waves[number];
    for_each_lane(wave.at_barrier, [&](int lane) {
      const int thread = run.thread_at(number, lane);
      if (waiter < 0) waiter = thread;
      if (stray < 0 && !are_together(run.states[thread], run.states[waiter])) stray = thread;
    });
    const uint64_t gone = wave.present & ~wave.at_barrier;
    if (gone != 0 && leaver < 0) leaver = run.thread_at(number, std::countr_zero(gone));
    if (gone != 0) left += std::popcount(gone);
  }
  if (stray >= 0 && !run.has(Kind::barrier_divergence)) report_divergence(run, waiter, stray);
  if (leaver >= 0 && !run.has(Kind::early_exit)) {
    run.report(Kind::early_exit,
               fmt::format("{} of {} threads, the first being {}, left before a barrier that the "
                           "others reached (a portability hazard)",
                           left, run.threads, to_string(unflatten(leaver, run.launch.block))),
               run.place(run.states[waiter].call.site, waiter));
  }
}

}  // namespace kcts::emu
