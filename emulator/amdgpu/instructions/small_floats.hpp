// The floats of 8 bits and fewer, by AMD's names.
#pragma once

#include <optional>
#include <string_view>

#include "emulator/amdgpu/syntax.hpp"
#include "emulator/isa/rounding.hpp"

namespace kcts::emu::amdgpu {

/// fp8, bf8, fp6, bf6 or fp4. Only gfx942 has FNUZ.
inline std::optional<Spec> small_float(std::string_view name, Family family) {
  const bool is_fnuz = family == Family::cdna3;
  if (name == "fp8") return is_fnuz ? minifloat::e4m3fnuz() : minifloat::e4m3fn();
  if (name == "bf8") return is_fnuz ? minifloat::e5m2fnuz() : minifloat::e5m2();
  if (name == "fp6") return kE2m3;
  if (name == "bf6") return kE3m2;
  if (name == "fp4") return kE2m1;
  return std::nullopt;
}

constexpr int width_of(const Spec& format) { return std::bit_width(format.sign); }

/// The parts of an opcode, between its underscores.
inline std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const size_t size = std::min(text.find('_'), text.size());
    if (size > 0) words.push_back(text.substr(0, size));
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  return words;
}

}  // namespace kcts::emu::amdgpu
