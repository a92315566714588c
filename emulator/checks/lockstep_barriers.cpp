#include "emulator/checks/lockstep_barriers.hpp"

#include <bit>
#include <utility>

#include "emulator/checks/barriers.hpp"

namespace kcts::emu {

void LockstepBarrierCheck::report_divergence(Machine& machine, Place a, Place b) {
  if (machine.findings.has(Kind::barrier_divergence)) return;
  const auto name = [&](Place at) { return machine.place(at.pc, machine.block.index, at.thread); };
  BarrierCheck::report_divergence(machine, a.pc == b.pc, name(a) + "\nand at " + name(b));
}

void LockstepBarrierCheck::report_leavers(Machine& machine, Place missed) const {
  BarrierCheck::report_leavers(machine, absent_, [&] {
    return machine.place(missed.pc, machine.block.index, missed.thread);
  });
}

void LockstepBarrierCheck::on_barrier(Machine& machine) {
  const std::vector<Wave>& waves = machine.block.waves;
  const auto place_of = [&](int wave, uint64_t lanes) {
    return Place{arrivals_[wave].pc, machine.thread_at(wave, std::countr_zero(lanes))};
  };
  std::optional<Place> first;
  std::optional<Place> stray;
  for (int wave = 0; wave < std::ssize(waves); ++wave) {
    const uint64_t lanes = arrivals_[wave].lanes &= waves[wave].at_barrier;
    if (lanes == 0) continue;
    if (!first) first = place_of(wave, lanes);
    if (!stray && arrivals_[wave].pc != first->pc) stray = place_of(wave, lanes);
  }
  if (!first) return;  // a branch that no lane took, and that the code did not skip
  if (std::exchange(were_together_, !stray) && stray) apart_ = {*first, *stray};

  bool has_ended = false;
  bool has_masked = false;
  for (int wave = 0; wave < std::ssize(waves); ++wave) {
    const uint64_t lanes = arrivals_[wave].lanes;
    if (const uint64_t back = lanes & absent_[wave]; back != 0 && missed_)
      report_divergence(machine, *missed_, place_of(wave, back));
    absent_[wave] = waves[wave].present & ~lanes;
    if (absent_[wave] != 0) (waves[wave].at_barrier == 0 ? has_ended : has_masked) = true;
  }
  if (!has_ended && !has_masked) return missed_.reset();
  if (!missed_) missed_ = first;
  if (has_ended && apart_) report_divergence(machine, apart_->first, apart_->second);
  if (!has_masked) report_leavers(machine, *missed_);
}

void LockstepBarrierCheck::on_block_end(Machine& machine) const {
  if (missed_) report_leavers(machine, *missed_);
}

}  // namespace kcts::emu
