#include "emulator/checks/progress.hpp"

#include <fmt/core.h>

namespace kcts::emu {
namespace {

/// A case that is run whole has at most 2^23 multiply-adds; this is eight steps for each.
constexpr uint64_t kPatience = uint64_t{1} << 26;
/// Whole programs have benchmarks in them, and their loops count as steps too.
constexpr uint64_t kCompiledPatience = uint64_t{1} << 32;

}  // namespace

void ProgressCheck::on_yield(Machine& machine, const void* pc) const {
  if (idle_steps(machine) <= kPatience) return;
  const bool is_working = machine.steps - last_work_ <= kPatience;
  if (machine.is_starved && !is_working) {
    return machine.not_modelled("blocks that wait for more blocks than it holds at once",
                                machine.place(pc));
  }
  if ((!has_waited_ || is_working) && !machine.is_bounded) {
    const uint64_t patience = machine.is_compiled ? kCompiledPatience : kPatience;
    if (idle_steps(machine) <= patience) return;
    return machine.not_modelled(
        fmt::format("a block that makes more than {} steps without reaching new memory", patience),
        machine.place(pc));
  }
  machine.fail(
      Kind::never_ends,
      fmt::format("a block made {} steps without ending or reaching new memory", kPatience),
      machine.place(pc));
}

}  // namespace kcts::emu
