// Reads what LLVM's disassembler writes. Nothing here throws.
#pragma once

#include <optional>

#include "emulator/amdgpu/syntax.hpp"

namespace kcts::emu::amdgpu {

struct ListedLine {
  std::string_view text;
  uint64_t address;
  size_t bytes;
};

/// Of a line like `s_nop 0  // 000000001000: BF800000`. Any other gives nothing.
std::optional<ListedLine> parse_line(std::string_view line);

/// Leaves the address and the size to the caller. An operand that makes no sense is a `name`.
Statement parse_statement(std::string_view text);

}  // namespace kcts::emu::amdgpu
