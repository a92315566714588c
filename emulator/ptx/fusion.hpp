// PTX lets ptxas fuse a product and a sum if neither names a rounding. Whether it does depends on
// its version and its other optimisations, so the emulator rounds twice, and marks the result.
#pragma once

#include "emulator/ptx/syntax.hpp"

namespace kcts::emu::ptx {

/// For each register: whether it can hold a product that ptxas need not round.
std::vector<bool> fusable_products(const Function& function);

/// Whether this is a sum that ptxas may fuse with one of those products.
bool may_be_fused(const Statement& statement, const std::vector<bool>& products);

}  // namespace kcts::emu::ptx
