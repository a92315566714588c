#include "device/emulator/checks/barriers.hpp"

#include <fmt/core.h>

#include <bit>

namespace kcts::emu {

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
      const Site& site = run.barrier_sites[thread];
      const Site& first = run.barrier_sites[waiter];
      if (stray < 0 && (site.order != first.order || site.line != first.line)) stray = thread;
    });
    const uint64_t gone = wave.present & ~wave.at_barrier;
    if (gone != 0 && leaver < 0) leaver = run.thread_at(number, std::countr_zero(gone));
    if (gone != 0) left += std::popcount(gone);
  }
  if (stray >= 0 && !run.has(Kind::barrier_divergence)) {
    run.report(Kind::barrier_divergence, "threads of one block wait at different barriers",
               fmt::format("{}\nand at {}", run.place(run.barrier_sites[waiter], waiter),
                           run.place(run.barrier_sites[stray], stray)));
  }
  if (leaver >= 0 && !run.has(Kind::early_exit)) {
    run.report(Kind::early_exit,
               fmt::format("{} of {} threads, the first being {}, left before a barrier that the "
                           "others reached (a portability hazard)",
                           left, run.threads, to_string(unflatten(leaver, run.launch.block))),
               run.place(run.barrier_sites[waiter], waiter));
  }
}

}  // namespace kcts::emu
