#include "emulator/source/mutations.hpp"

#include "emulator/mutants/flaws.hpp"
#include "emulator/mutants/treatment.hpp"
#include "emulator/source/source_lines.hpp"

namespace kcts::emu {
namespace {

/// Each line's calls count as a function of one instruction.
Treatment treatment_of_call(const Machine& machine, MutationKind kind, const void* pc) {
  const std::string line = source_line(pc);
  return treatment_of(machine.launch.name, stream_key(static_cast<uint64_t>(kind), line), [&] {
    const MappedInstruction call = {
        0, "", {{kind, kind == MutationKind::barrier ? kDropped : kMadePlain}}};
    return FunctionMap{0, "", {{{line, 0}}}, {call}};
  });
}

}  // namespace

bool reaches_mutant(const Machine& machine, MutationKind kind, const void* pc) {
  if (!is_experimenting()) return false;
  static ExperimentWatch watch;
  static std::map<const void*, Treatment> treatments;
  if (watch.has_changed()) treatments.clear();
  const auto [entry, is_new] = treatments.try_emplace(pc);
  Treatment& treatment = entry->second;
  if (is_new) treatment = treatment_of_call(machine, kind, pc);
  if (treatment.marks != nullptr) *treatment.marks = 1;
  return treatment.mutant.has_value();
}

}  // namespace kcts::emu
