#pragma once

#include <kcts/minifloat.hpp>

#include "emulator/machine/access.hpp"
#include "emulator/machine/block.hpp"

namespace kcts::emu {

class Machine;

/// A flaw in a chip. It is shown each primitive as that runs, and overrides what it spoils. A sound
/// chip has none, so none of these is called.
class Defect {
 public:
  virtual ~Defect() = default;

  /// The kernel's arguments, before any thread reads them.
  virtual void on_launch(Machine& /*machine*/, std::span<std::byte> /*arguments*/) {}
  /// What a thread reads as threadIdx, and a block as blockIdx.
  virtual void on_thread_index(Machine& /*machine*/, Dim3& /*index*/) {}
  virtual void on_block_index(Machine& /*machine*/, Dim3& /*index*/) {}

  /// Comes before a load, store or atomic, and returns true to have `after_access` called.
  virtual bool before_access(Machine& /*machine*/, const Access& /*access*/) { return false; }
  virtual void after_access(Machine& /*machine*/, const Access& /*access*/) {}
  /// Has what an atomic is about to return, and to store.
  virtual void on_atomic(Machine& /*machine*/, const Atomic& /*atomic*/, uint64_t& /*old*/,
                         uint64_t& /*next*/) {}

  /// Whether a wave that has reached a barrier goes on without the others.
  virtual bool lets_through(Machine& /*machine*/, int /*wave*/) { return false; }
  /// Has the lane that `lane` is about to read.
  virtual void on_shuffle(Machine& /*machine*/, const WaveCall& /*call*/, int /*lane*/,
                          int& /*source*/) {}
  /// Has what a lane is about to get from a shuffle, a vote or a wave's barrier.
  virtual void on_wave_result(Machine& /*machine*/, const WaveCall& /*call*/, int /*lane*/,
                              uint64_t& /*result*/) {}

  /// These have the result of a conversion instruction.
  virtual void on_narrow(Machine& /*machine*/, float /*value*/, minifloat::Spec /*spec*/,
                         minifloat::Clamp /*clamp*/, uint32_t& /*code*/) {}
  virtual void on_widen(Machine& /*machine*/, uint32_t /*code*/, minifloat::Spec /*spec*/,
                        float& /*value*/) {}

  /// Has a lane's operands, and the lane that the matrix unit takes them to be from.
  virtual void on_matrix_operands(Machine& /*machine*/, int& /*lane*/, uint64_t& /*a*/,
                                  uint64_t& /*b*/) {}
  virtual void on_matrix_result(Machine& /*machine*/, int /*row*/, int /*col*/, float& /*sum*/) {}
};

}  // namespace kcts::emu
