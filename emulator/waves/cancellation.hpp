#pragma once

#include "emulator/waves/undefined.hpp"

namespace kcts::emu {

/// For Flow::cancels: whether `sum` was computed from `term`, an unset value. If it is a computed
/// one, every lane may have had junk, as in a histogram that nobody zeroed.
constexpr bool cancels(Taint sum, Taint term) {
  const bool is_unset = term < kDerived || term == (kUnwrittenRegister | kDerived);
  return is_unset && sum == (term | kDerived);
}

}  // namespace kcts::emu
