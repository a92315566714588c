// What loads, stores, atomics and fences have in common.
#pragma once

#include "emulator/ptx/decoder.hpp"

namespace kcts::emu::ptx {

/// A cluster counts as the device. Nothing is given if the statement names none.
std::optional<Scope> take_scope(Decoder& d);
std::optional<Order> take_order(Decoder& d);
/// Takes what only steers caches. Returns whether the last operand is a cache policy.
bool take_cache_hints(Decoder& d);

/// The registers of a scalar or a vector, in the order of their bytes.
struct Elements {
  static constexpr size_t kMost = 8;

  /// Takes the vector's length and the type.
  static Elements take(Decoder& d);
  [[nodiscard]] Elements read_from(Decoder& d, size_t operand) const;
  [[nodiscard]] Elements written_to(Decoder& d, size_t operand) const;

  [[nodiscard]] size_t total_bytes() const { return count * bytes; }
  [[nodiscard]] uint64_t get(const Warp& warp, size_t i, int lane) const {
    return bytes == 8 ? warp.lanes<uint64_t>(slots[i])[lane] : warp.lanes(slots[i])[lane];
  }
  void set(const Warp& warp, size_t i, int lane, uint64_t value) const {
    if (bytes == 8) {
      warp.lanes<uint64_t>(slots[i])[lane] = value;
    } else {
      warp.lanes(slots[i])[lane] = value;
    }
  }

  Type type;
  size_t count;  // a .b128 is two
  size_t bytes;
  std::array<Slot, kMost> slots = {};
};

/// Gathers what lanes have read of each element, and then defines the registers.
class LoadedTaints {
 public:
  void note(size_t element, int lane, Taint taint) {
    if (taint == 0) return;
    undefined_[element] |= Mask{1} << lane;
    taints_[element] = std::max(taints_[element], taint);
  }
  void define(const Warp& warp, const Elements& elements) const {
    for (size_t i = 0; i < elements.count; ++i)
      warp.define(elements.slots[i], undefined_[i], taints_[i]);
  }

 private:
  std::array<Mask, Elements::kMost> undefined_{};
  std::array<Taint, Elements::kMost> taints_{};
};

}  // namespace kcts::emu::ptx
