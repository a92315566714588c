// Choosing mutants, and running the test cases against them.
#pragma once

#include "runners/engine/supervisor/reach.hpp"

namespace kcts {

struct Mutant {
  [[nodiscard]] const emu::MappedInstruction& instruction() const {
    return function->map.instructions[id.instruction];
  }
  [[nodiscard]] const emu::Mutation& mutation() const {
    return instruction().mutations[id.mutation];
  }
  /// Where a compiler has merged lines, and left it none, that of the next instruction with one.
  [[nodiscard]] const emu::InlinedLine& line() const;
  /// It holds for as long as the function's code stays the same.
  [[nodiscard]] std::string name() const;

  const ReachedFunction* function;
  emu::MutantId id;
};

/// All that change an instruction which some job executes.
std::vector<Mutant> possible_mutants(const Reach& reach);

/// The kinds take turns, until they run out. Within a kind it draws a function, one of its lines,
/// and a mutant there, so that inlined and unrolled code does not crowd out the rest.
std::vector<Mutant> draw_mutants(const std::vector<Mutant>& possible, size_t count, uint64_t seed);

struct Fate {
  const Job* caught_by = nullptr;
  Result failure;
  size_t cases = 0;  // that ran
  size_t not_modelled = 0;
};

/// Runs the jobs that execute the mutant's instruction, until one fails.
Fate try_mutant(Crew::Hand& hand, const Reach& reach, const Mutant& mutant);

}  // namespace kcts
