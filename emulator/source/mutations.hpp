// The host's compiler has built these kernels, so only their calls into the emulator can change.
#pragma once

#include "emulator/machine/machine.hpp"
#include "emulator/mutants/experiment.hpp"

namespace kcts::emu {

/// For the barrier or the atomic at `pc`, as a thread reaches it: whether it is the mutant.
bool reaches_mutant(const Machine& machine, MutationKind kind, const void* pc);

}  // namespace kcts::emu
