#include "emulator/mutants/flaws.hpp"

#include <fmt/core.h>

#include <bit>

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

uint64_t narrowed_address(uint64_t address) {
  const Region* region = Region::at(std::bit_cast<const void*>(address));
  if (region == nullptr || region->space != Region::Space::global) return address;
  const auto first = reinterpret_cast<uintptr_t>(region->first);
  return first + static_cast<int32_t>(address - first);
}

std::string integer_change(int64_t from, int64_t by) {
  const uint64_t to = static_cast<uint64_t>(from) + by;
  if (from >= -4096 && from <= 4096)
    return fmt::format("{} becomes {}", from, static_cast<int64_t>(to));
  return fmt::format("{:#x} becomes {:#x}", from, static_cast<int64_t>(to));
}

std::string real_change(double from, int by) {
  return fmt::format("{:.8g} becomes {:.8g}", from, from + by);
}

std::string operand_change(size_t index, int by) {
  return fmt::format("its operand {} is 1 {}", index + 1, by > 0 ? "more" : "less");
}

std::string with_other_boundary(std::string_view relation) {
  std::string other(relation);
  const size_t at = other.starts_with('n') ? 1 : 0;  // as in AMD's nlt; PTX has ltu
  const std::string_view core = relation.substr(at, 2);
  if (core != "lt" && core != "le" && core != "gt" && core != "ge") return "";
  other[at + 1] = core[1] == 't' ? 'e' : 't';
  return other;
}

}  // namespace kcts::emu
