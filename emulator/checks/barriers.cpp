#include "emulator/checks/barriers.hpp"

#include <fmt/core.h>

#include <bit>

#include "emulator/machine/wording.hpp"

namespace kcts::emu {
namespace {

bool are_together(const Meeting& a, const Meeting& b) {
  return a.call.site.order == b.call.site.order && a.call.site.line == b.call.site.line &&
         (a.place == b.place || a.place == Meeting::kUnknownPlace ||
          b.place == Meeting::kUnknownPlace);
}

void report_divergence(Machine& machine, int waiter, int stray) {
  const Meeting& a = machine.block.meetings[waiter];
  const Meeting& b = machine.block.meetings[stray];
  const std::string where = fmt::format("{}\nand at {}", machine.place(a.call.site, waiter),
                                        machine.place(b.call.site, stray));
  if (a.call.site.order != b.call.site.order || a.call.site.line != b.call.site.line) {
    machine.findings.add(Kind::barrier_divergence,
                         "threads of one block wait at different barriers", where);
  } else if (!machine.front_end->can_rank(waiter, stray)) {
    machine.not_modelled("whether threads that part within one expression reach the same barrier",
                         where);
  } else {
    machine.findings.add(
        Kind::barrier_divergence,
        "threads of one block reach a barrier by different calls, or in different iterations",
        where);
  }
}

}  // namespace

void BarrierCheck::on_barrier(Machine& machine) {
  int waiter = -1;
  int stray = -1;
  int leaver = -1;
  int left = 0;
  for (int number = 0; number < std::ssize(machine.block.waves); ++number) {
    const Wave& wave = machine.block.waves[number];
    for_each_lane(wave.at_barrier, [&](int lane) {
      const int thread = machine.thread_at(number, lane);
      if (waiter < 0) waiter = thread;
      if (stray < 0 &&
          !are_together(machine.block.meetings[thread], machine.block.meetings[waiter]))
        stray = thread;
    });
    const uint64_t gone = wave.present & ~wave.at_barrier;
    if (gone != 0 && leaver < 0) leaver = machine.thread_at(number, std::countr_zero(gone));
    if (gone != 0) left += std::popcount(gone);
  }
  if (stray >= 0 && !machine.findings.has(Kind::barrier_divergence))
    report_divergence(machine, waiter, stray);
  if (leaver >= 0 && !machine.findings.has(Kind::early_exit)) {
    machine.findings.add(
        Kind::early_exit,
        fmt::format("{} of {} threads, the first being {}, left before a barrier that the "
                    "others reached (a portability hazard)",
                    left, machine.threads, to_string(unflatten(leaver, machine.launch.block))),
        machine.place(machine.block.meetings[waiter].call.site, waiter));
  }
}

}  // namespace kcts::emu
