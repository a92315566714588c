// What `kcts audit --mutants` prints.
#pragma once

#include "runners/engine/supervisor/mutants.hpp"

namespace kcts {

struct TriedMutant {
  Mutant mutant;
  Fate fate;
};

/// The kinds of mutant that cannot be made, and the cases that cannot be used.
void print_left_out(const Reach& reach, const WorkerSetup& setup);
/// The survivors by their source lines; and first those that were caught, if `with_caught`.
void print_mutants(std::vector<TriedMutant> tried, const Reach& reach, bool with_caught);
void print_not_reached(const Reach& reach, bool with_kernels);
/// For each kind, and then in all. `wanted` mutants were asked for.
void print_counts(const std::vector<TriedMutant>& tried, int64_t wanted);

}  // namespace kcts
