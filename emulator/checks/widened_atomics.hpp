#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// Compilers make an atomic on one or two bytes from a compare-and-swap loop, or from a bitwise
/// atomic, on the word that holds them. Such an access owns only the bytes that it changes.
class WidenedAtomics {
 public:
  static constexpr size_t kWordBytes = 4;

  void clear() { *this = {}; }

  /// The part of a word that lies in its allocation; or the whole, if no part does.
  static std::span<std::byte> part_inside(std::byte* word);
  /// Comes once the part has been checked, and before the access is made.
  void begin(const Access& word, std::span<std::byte> inside);
  /// Judges the update that has just been made, if there is one.
  void finish(Machine& machine);

  /// Whether this instruction could be a part of such an atomic.
  [[nodiscard]] bool may_be_at(const void* pc) const { return instructions_.contains(pc); }
  /// Whether any has changed one of these bytes, in this launch.
  [[nodiscard]] bool has_changed(std::span<const std::byte> bytes) const;

 private:
  struct Update {
    Access word;
    std::span<std::byte> inside;
    std::array<std::byte, kWordBytes> before;
  };

  std::optional<Update> update_;
  std::unordered_set<const void*> instructions_;
  const void* last_instruction_ = nullptr;
  std::unordered_map<uintptr_t, ByteSet> changed_;  // by page
};

}  // namespace kcts::emu
