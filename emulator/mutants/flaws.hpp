// The changes that mean the same in every instruction set.
#pragma once

#include <optional>
#include <string>

#include "emulator/mutants/experiment.hpp"

namespace kcts::emu {

/// A change that no instruction can spell, and so the decoder makes.
enum class Flaw : uint8_t {
  none,
  narrow_address,
  plain_atomic,
  truncation,  // of a conversion
  // Of a register that is compared.
  one_more,
  one_less,
};

inline constexpr const char* kDropped = "it is dropped";
inline constexpr const char* kNarrowed = "its offset in the allocation has 32 bits";
inline constexpr const char* kMadePlain = "it is a plain load and a plain store";

/// As if the bytes from the start of its allocation had been counted in an int32_t.
uint64_t narrowed_address(uint64_t address);

/// "16 becomes 17"
std::string integer_change(int64_t from, int64_t by);
std::string real_change(double from, int by);
/// "its operand 3 is 1 less"; `index` counts from 0.
std::string operand_change(size_t index, int by);

/// Whether adding to it makes another number.
template <class Float>
bool is_moved_by(Float value, int by) {
  return value + by < value || value + by > value;
}

/// With equality added or taken away: `le` for `lt`, `gt` for `ge`. Empty for other relations.
std::string with_other_boundary(std::string_view relation);

}  // namespace kcts::emu
