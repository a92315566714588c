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

void report_stray(Machine& machine, int waiter, int stray) {
  const Site& a = machine.block.meetings[waiter].call.site;
  const Site& b = machine.block.meetings[stray].call.site;
  const bool is_one_barrier = a.order == b.order && a.line == b.line;
  const std::string where =
      fmt::format("{}\nand at {}", machine.place(a, waiter), machine.place(b, stray));
  if (is_one_barrier && !machine.front_end->can_rank(waiter, stray)) {
    return machine.not_modelled(
        "whether threads that part within one expression reach the same barrier", where);
  }
  BarrierCheck::report_divergence(machine, is_one_barrier, where);
}

}  // namespace

void BarrierCheck::report_divergence(Machine& machine, bool is_one_barrier,
                                     const std::string& where) {
  machine.findings.add(
      Kind::barrier_divergence,
      is_one_barrier
          ? "threads of one block reach a barrier by different calls, or in different iterations"
          : "threads of one block wait at different barriers",
      where);
}

void BarrierCheck::check_none_left(Machine& machine, const std::function<std::string()>& where) {
  std::array<uint64_t, kMostWaves> gone{};
  std::ranges::transform(machine.block.waves, gone.begin(),
                         [](const Wave& wave) { return wave.present & ~wave.at_barrier; });
  report_leavers(machine, gone, where);
}

void BarrierCheck::report_leavers(Machine& machine, const std::array<uint64_t, kMostWaves>& gone,
                                  const std::function<std::string()>& where) {
  int leaver = -1;
  int left = 0;
  for (int wave = 0; wave < std::ssize(machine.block.waves); ++wave) {
    if (gone[wave] == 0) continue;
    if (leaver < 0) leaver = machine.thread_at(wave, std::countr_zero(gone[wave]));
    left += std::popcount(gone[wave]);
  }
  if (leaver < 0 || machine.findings.has(Kind::early_exit)) return;
  machine.findings.add(
      Kind::early_exit,
      fmt::format("{} of {} threads, the first being {}, left before a barrier that the "
                  "others reached (a portability hazard)",
                  left, machine.threads, to_string(unflatten(leaver, machine.launch.block))),
      where());
}

void BarrierCheck::on_barrier(Machine& machine) {
  int waiter = -1;
  int stray = -1;
  for (int number = 0; number < std::ssize(machine.block.waves); ++number) {
    for_each_lane(machine.block.waves[number].at_barrier, [&](int lane) {
      const int thread = machine.thread_at(number, lane);
      if (waiter < 0) waiter = thread;
      if (stray < 0 &&
          !are_together(machine.block.meetings[thread], machine.block.meetings[waiter]))
        stray = thread;
    });
  }
  if (stray >= 0 && !machine.findings.has(Kind::barrier_divergence))
    report_stray(machine, waiter, stray);
  check_none_left(machine,
                  [&] { return machine.place(machine.block.meetings[waiter].call.site, waiter); });
}

}  // namespace kcts::emu
