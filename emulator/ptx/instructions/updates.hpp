// The arithmetic of atomics and of asynchronous reductions.
#pragma once

#include "emulator/ptx/decoder.hpp"

namespace kcts::emu::ptx {

struct Update {
  /// Takes the operation; nothing if the statement names none.
  static std::optional<Atomic::Op> take_op(Decoder& d);
  /// Not modelled unless PTX has this operation for this type.
  static Update of(Decoder& d, Atomic::Op op, Type type);

  /// Updates one element that has been reached, and gives what it held. `taint` is that of `value`,
  /// and becomes that of the result.
  uint64_t apply(Warp& warp, int lane, Reached target, size_t offset, uint64_t value,
                 Taint& taint) const;

  Atomic::Op op;
  Type type;
  /// Of f32, in global memory. The copy engine keeps subnormals unless a tensor map says not to.
  bool may_flush = false;
};

}  // namespace kcts::emu::ptx
