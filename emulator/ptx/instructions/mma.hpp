#pragma once

#include "emulator/ptx/instructions/fragments.hpp"

namespace kcts::emu::ptx {

/// The step of mma and wmma.mma, whose operands are all in registers.
struct RegisterProduct {
  Arithmetic arithmetic;
  Fragment rows;  // no more than 16
  Fragment columns;
  Fragment before;
  Fragment after;
  bool is_transposed = false;  // the sums' lines are columns
  std::optional<Sparsity> sparsity = {};

  void operator()(Warp& warp) const;
};

}  // namespace kcts::emu::ptx
