// The processors that AMD's code is compiled for, and which chip runs whose code.
#pragma once

#include <optional>
#include <span>

#include "emulator/amdgpu/syntax.hpp"

namespace kcts::emu::amdgpu {

struct Processor {
  std::string_view name;
  uint8_t number;                     // in an ELF file's flags
  std::optional<Family> family = {};  // none if the emulator does not run its machine code
  std::string_view generic = {};      // the target whose code it shares with others
};

/// Null if there is none.
const Processor* processor_named(std::string_view name);

/// As `gfx942:xnack-`, from an ELF file's flags.
std::string target_of(uint32_t flags);

/// Which of an image's targets suits the chip best. Throws NoCodeForChip, which calls it `image`.
size_t choose_target(std::span<const std::string> targets, std::string_view chip,
                     const std::string& image);

}  // namespace kcts::emu::amdgpu
