// A memory instruction's name, as words. CDNA's words are turned into RDNA's.
#pragma once

#include <optional>
#include <string>

#include "emulator/amdgpu/syntax.hpp"

namespace kcts::emu::amdgpu {

enum class Segment : uint8_t { scalar, scalar_buffer, lds, global, flat, scratch, buffer };

/// What one lane loads or stores.
struct Element {
  int bytes;
  bool is_signed;
  Operand::Half half;  // of the register, for the d16 forms

  [[nodiscard]] int words() const { return (bytes + 3) / 4; }
  /// A load's bits, with the sign that it gives the rest of the register.
  [[nodiscard]] uint32_t extended(uint32_t bits) const {
    const int unused = is_signed ? 32 - 8 * bytes : 0;
    return static_cast<int32_t>(bits << unused) >> unused;
  }
};

class Mnemonic {
 public:
  explicit Mnemonic(std::string_view opcode);

  /// Removes these words, such as "d16_hi", if it has them.
  bool take(std::string_view words);
  Segment take_segment();
  std::optional<Element> take_element();
  [[nodiscard]] bool is_used_up() const { return words_ == "_"; }

 private:
  std::string words_;  // each between underscores
};

}  // namespace kcts::emu::amdgpu
