// The arithmetic of atomics.
#pragma once

#include <kcts/emu/core.hpp>

#include "emulator/amdgpu/instructions/mnemonic.hpp"
#include "emulator/amdgpu/registers.hpp"

namespace kcts::emu::amdgpu {

struct Update {
  enum class Value : uint8_t { natural, integer, real, f16x2, bf16x2 };
  /// Those that NVIDIA lacks.
  enum class Special : uint8_t {
    none,
    reversed_sub,
    clamped_sub,
    conditional_sub,
    wrap,
    mask_or,
    conditional_swap,
  };
  /// Which subnormals become zeros.
  struct Flushes {
    bool sources = false;
    bool result = false;
  };

  /// Takes the operation and its type.
  static std::optional<Update> take(Mnemonic& name, Family family);

  [[nodiscard]] Flushes flushes(Mode mode, bool is_in_lds, bool is_flat) const;
  /// Of a compare-and-swap.
  [[nodiscard]] bool swaps(uint64_t old, uint64_t expected, Flushes flushes) const;
  /// What memory holds afterwards. `second` is a compare-and-swap's expected value.
  [[nodiscard]] uint64_t result(uint64_t old, uint64_t value, uint64_t second,
                                Flushes flushes) const;
  [[nodiscard]] bool has_second() const {
    return op == Atomic::Op::cas || special == Special::wrap || special == Special::mask_or;
  }

  Family family;
  Atomic::Op op;
  Special special;
  Value type;
  int bytes;
};

}  // namespace kcts::emu::amdgpu
