// The operands that say where a memory instruction goes.
#pragma once

#include "emulator/amdgpu/decoder.hpp"
#include "emulator/amdgpu/instructions/mnemonic.hpp"
#include "emulator/amdgpu/wave_memory.hpp"

namespace kcts::emu::amdgpu {

/// The registers of RDNA4's block loads and stores.
inline constexpr int kBlockWords = 32;

/// One access, as those that it is made of: LDS's two addresses, or a buffer's single words.
struct Parts {
  size_t count;
  size_t bytes;  // of each
  std::array<Places, 4> places;

  [[nodiscard]] size_t first_word(size_t part) const { return part * bytes / 4; }
};

/// Triton drops a store to LDS by aiming it here, where the chip ignores it.
constexpr bool is_masked_off_lds(uint32_t address) { return address - 0x7FF0'0000 < 0x20'0000; }

/// Gives every lane of `places` an address in LDS: `first`, and `stride` more for each lane.
void place_in_lds(Places& places, Mask lanes, uint32_t first, uint32_t stride);

/// The rows of data that go to memory. Scalar registers are first copied to rows.
Slot data_rows(Decoder& d, const Operand& data, int words);

class Address {
 public:
  /// Takes the words of `name` and the modifiers that concern it. `vector` numbers the operand that
  /// gives each lane its address. An element has `bytes`.
  Address(Decoder& d, Mnemonic& name, Segment of, size_t vector, size_t bytes);

  /// Of the active lanes. A scalar access is the first lane's. An access that `is_atomic` is wholly
  /// in a buffer's range, or wholly out of it.
  void resolve(Wavefront& wave, Parts& parts, bool is_atomic = false) const;
  /// For a scalar access: its address, and how many bytes are in range.
  std::pair<uint64_t, size_t> resolve_scalar(Wavefront& wave) const;
  /// For a block of registers: visits each that M0 chooses, and counts the instruction.
  void move_block(Wavefront& wave, Landing landing,
                  const std::function<void(const Places& places, int word)>& visit) const;
  /// Counts the instruction, whose results are in `landing`.
  void issue(Wavefront& wave, const Parts& parts, Landing landing = {}) const;

  [[nodiscard]] bool is_scalar() const { return segment <= Segment::scalar_buffer; }

  Segment segment;
  int64_t offset = 0;
  size_t addresses = 1;    // LDS may take two
  bool adds_lane = false;  // the addtid forms, which have no vector operand

 private:
  void take_lds_offsets(Decoder& d, Mnemonic& name);
  void resolve_lds(Wavefront& wave, Parts& parts) const;
  void resolve_global(Wavefront& wave, Places& places) const;
  void resolve_flat(Wavefront& wave, Places& places) const;
  void resolve_buffer(Wavefront& wave, Parts& parts, bool is_atomic) const;
  void add_words(const Wavefront& wave, Places& places, uint32_t addend) const;

  size_t bytes_;
  Slot vector_ = 0;
  int vector_words_ = 0;
  ScalarOperand base_;          // or the first half of a buffer's resource
  ScalarOperand displacement_;  // a scalar offset
  int64_t second_offset_ = 0;
  bool is_indexed_ = false;
  bool has_lane_offset_ = false;
  bool is_narrowed_;  // by a mutation
  const uint32_t* zeros_;
};

}  // namespace kcts::emu::amdgpu
