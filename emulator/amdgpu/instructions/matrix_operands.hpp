// Where the elements of a matrix instruction's operands lie among the lanes and registers.
#pragma once

#include "emulator/amdgpu/decoder.hpp"
#include "emulator/isa/rounding.hpp"

namespace kcts::emu::amdgpu {

inline constexpr int kMostLines = 32;
inline constexpr int kMostDepth = 128;

struct Element {
  enum class Kind : uint8_t { narrow_float, f32, f64, integer };

  /// By an opcode's name for it.
  static std::optional<Element> named(std::string_view name, Family family);

  Kind kind;
  int bits;
  Spec spec = {};  // of a narrow float; tf32 is the top of 32 bits
  bool is_signed = true;
};

/// The codes of a row of A or a column of B. An f64 takes two.
struct Line {
  std::array<uint32_t, kMostDepth> codes;
  std::array<uint64_t, 2> absent;  // the places that a sparse row leaves out
  Taint taint;
};

/// A or B. Line i of block b starts in lane i + lines x b. Groups of lanes take turns along k.
struct Factors {
  /// The groups start at the lanes in `turns`, and each takes `run` elements at a time.
  Factors(Decoder& decoder, size_t operand, Element type, int depth, int run,
          std::span<const int> turns);

  /// `first_lane` is the line's. The sparse form spreads each two elements over four places.
  void read(const Wavefront& wave, int first_lane, Line& line) const;
  /// Checks the waits, and returns the lanes that hold something undefined.
  [[nodiscard]] Shadow inspect(const Wavefront& wave) const;
  /// The lanes that a line takes its elements from.
  [[nodiscard]] Mask lanes_of(int first_lane) const;

  struct Place {
    uint8_t lane;  // from the line's first
    uint8_t item;  // among that lane's elements
  };

  Element element;
  Slot first;
  int registers;
  int items;  // in each lane
  std::vector<int> groups;
  std::vector<Place> places;  // for each k
  std::vector<Place> words;   // for each 32 bits along k; the item is a register
  /// The lane that is read in place of each.
  std::array<uint8_t, kMostLanes> lane_map;
  /// Flips bits of each register.
  uint32_t signs = 0;
  /// A sparse A has two bits for each item in this register, from `first_index_bit` on.
  std::optional<Slot> indices;
  int first_index_bit = 0;
  /// A byte of this holds the exponent for 32 elements. Groups of lanes take turns here too.
  std::optional<Source> scales;
  int first_scale_bit = 0;
};

/// C and D. A row of a block lies in one register, in lanes that follow each other.
struct Sums {
  struct Place {
    uint8_t word;
    uint8_t lane;
    uint8_t shift;  // of a 16-bit element
  };

  /// D is operand 0, and C is `operand`.
  Sums(Decoder& decoder, size_t operand, Type element, int count);

  Type type;
  Slot result;
  int registers;
  std::vector<Source> before;  // for each register
  std::vector<Place> places;   // for each block's rows
  bool is_absolute = false;
  bool is_negated = false;
  bool keeps_other_half = false;
};

}  // namespace kcts::emu::amdgpu
