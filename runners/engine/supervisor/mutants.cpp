#include "runners/engine/supervisor/mutants.hpp"

#include <algorithm>
#include <utility>

#include "cases/families/case_space.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

using MutantsOfLine = std::vector<Mutant>;
using MutantsOfFunction = std::vector<MutantsOfLine>;
using MutantsOfKind = std::vector<MutantsOfFunction>;

/// `possible` has each function's mutants together.
MutantsOfKind grouped(const std::vector<Mutant>& possible, emu::MutationKind kind) {
  MutantsOfKind functions;
  const ReachedFunction* last = nullptr;
  std::map<emu::SourceLine, size_t> numbers;
  for (const Mutant& mutant : possible) {
    if (mutant.mutation().kind != kind) continue;
    if (std::exchange(last, mutant.function) != mutant.function) {
      functions.emplace_back();
      numbers.clear();
    }
    MutantsOfFunction& lines = functions.back();
    const emu::SourceLine line = mutant.line().empty() ? emu::SourceLine() : mutant.line()[0];
    const auto [entry, is_new] = numbers.try_emplace(line, lines.size());
    (is_new ? lines.emplace_back() : lines[entry->second]).push_back(mutant);
  }
  return functions;
}

/// Takes a mutant from lists within lists, and removes each list that it leaves empty.
template <class Member>
Mutant take_one(std::vector<Member>& members, uint64_t random) {
  const auto chosen = members.begin() + static_cast<ptrdiff_t>(random % members.size());
  if constexpr (std::is_same_v<Member, Mutant>) {
    const Mutant mutant = *chosen;
    members.erase(chosen);
    return mutant;
  } else {
    const Mutant mutant = take_one(*chosen, mix(random, 0));
    if (chosen->empty()) members.erase(chosen);
    return mutant;
  }
}

}  // namespace

const emu::InlinedLine& Mutant::line() const {
  const emu::FunctionMap& map = function->map;
  if (map.lines.size() == 1) return map.lines[0];
  const auto has_line = [&](const emu::MappedInstruction& each) {
    return !map.lines[each.line].empty();
  };
  const auto found =
      std::find_if(map.instructions.begin() + id.instruction, map.instructions.end() - 1, has_line);
  return map.lines[found->line];
}

std::string Mutant::name() const {
  return fmt::format("{:012x}.{}.{}", id.function, id.instruction, id.mutation);
}

std::vector<Mutant> possible_mutants(const Reach& reach) {
  std::vector<Mutant> mutants;
  for (const auto& [key, function] : reach.functions) {
    for (uint32_t i = 0; i < function.is_reached.size(); ++i) {
      if (function.is_reached[i] == 0) continue;
      for (uint32_t way = 0; way < function.map.instructions[i].mutations.size(); ++way)
        mutants.push_back({&function, {function.map.key, i, way}});
    }
  }
  return mutants;
}

std::vector<Mutant> draw_mutants(const std::vector<Mutant>& possible, size_t count, uint64_t seed) {
  std::vector<MutantsOfKind> kinds;
  for (size_t i = 0; i < emu::kMutationKinds.size(); ++i)
    kinds.push_back(grouped(possible, static_cast<emu::MutationKind>(i)));
  std::vector<Mutant> drawn;
  for (uint64_t turn = seed % kinds.size(); drawn.size() < std::min(count, possible.size());
       ++turn) {
    MutantsOfKind& kind = kinds[turn % kinds.size()];
    if (!kind.empty()) drawn.push_back(take_one(kind, mix(seed, turn)));
  }
  return drawn;
}

Fate try_mutant(Crew::Hand& hand, const Reach& reach, const Mutant& mutant) {
  const Target& target = mutant.function->target;
  std::vector<size_t> numbers = mutant.function->jobs_at(mutant.id.instruction);
  // The large cases come last, and only they can show an offset that has too few bits.
  if (mutant.mutation().kind == emu::MutationKind::address) std::ranges::reverse(numbers);
  const Request mutated = {.experiment = {false, mutant.id}};
  Fate fate;
  for (const size_t number : numbers) {
    const Job& job = reach.jobs[number];
    ++fate.cases;
    Result result = hand.on(target).run(job.c, mutated);
    fate.not_modelled += result.status == Status::not_modelled ? 1 : 0;
    if (!is_failure(result.status)) continue;
    // A mutant may damage what the implementation keeps, and so fail the case of the next.
    if (is_failure(hand.on(target).run(job.c).status)) {
      hand.dismiss(target);
      result = hand.on(target).run(job.c, mutated);
      hand.dismiss(target);
      if (!is_failure(result.status)) continue;
    }
    fate.caught_by = &job;
    fate.failure = std::move(result);
    break;
  }
  return fate;
}

}  // namespace kcts
