// What the code around a memory instruction shows of its purpose.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "emulator/amdgpu/syntax.hpp"

namespace kcts::emu::amdgpu {

/// An exchange or a compare-and-swap.
bool is_swap(const Statement& statement);
bool is_on_floats(const Statement& statement);

/// Asks about one statement of a function.
class Idioms {
 public:
  Idioms(std::span<const Statement> function, size_t at) : function_(function), at_(at) {}

  enum class Polling : uint8_t { no, maybe, only };
  /// Whether a load, or an atomic that returns, may be waiting for a flag; and if its loop does
  /// nothing else. One that `is_plain` could be any load, and so needs more to show it.
  [[nodiscard]] Polling polling(bool is_plain) const;
  /// A compare-and-swap that stands for an atomic on floats.
  [[nodiscard]] bool swaps_a_float() const;
  /// A load from LDS that decides whether an atomic on its address is needed.
  [[nodiscard]] bool tests_for_update() const;
  /// For a load: a compare-and-swap expects its value, and is repeated if that was stale.
  [[nodiscard]] bool seeds_a_swap() const;
  /// A load that could begin a compare-and-swap loop; or a compare-and-swap or a bitwise atomic.
  [[nodiscard]] bool may_be_widened() const;
  /// For a store of a sum: where the loads of its terms are.
  [[nodiscard]] std::array<const void*, 2> summed_loads() const;

 private:
  struct Loop {
    size_t first;
    size_t end;
  };

  [[nodiscard]] std::optional<Loop> loop() const;
  [[nodiscard]] Polling polling_in(Loop loop, bool is_plain) const;
  /// At most this many of the statements after this one.
  [[nodiscard]] std::span<const Statement> next(size_t most) const;

  std::span<const Statement> function_;
  size_t at_;
};

}  // namespace kcts::emu::amdgpu
