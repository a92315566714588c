// The four scalar registers that describe a buffer, and the rules by which its accesses are placed
// and clipped.
#pragma once

#include <span>

#include "emulator/amdgpu/syntax.hpp"

namespace kcts::emu::amdgpu {

class BufferResource {
 public:
  /// `is_indexed` if the instruction has `idxen`.
  BufferResource(Family family, std::span<const uint32_t, 4> words, uint32_t scalar_offset,
                 bool is_indexed);

  /// A lane's index is its operand's, or else 0. `offset` includes the instruction's.
  [[nodiscard]] uint64_t address(int lane, uint32_t index, uint32_t offset) const {
    if (adds_lane_) index += lane;
    if (element_bytes_ == 0) return start_ + uint64_t{index} * stride_ + offset;
    const uint32_t within = offset % element_bytes_;
    return start_ + (uint64_t{index / group_} * stride_ + offset - within) * group_ +
           index % group_ * element_bytes_ + within;
  }
  /// Whether the bytes up to offset `end` are in range.
  [[nodiscard]] bool holds(int lane, uint32_t index, uint64_t end) const {
    return (adds_lane_ ? index + lane : index) < index_limit_ && end <= offset_limit_;
  }
  /// Triton gives every buffer nearly 2 GiB, and masks a lane by an offset just past that. So any
  /// other offset that is out of range is negative or has overflowed.
  [[nodiscard]] bool is_stray(uint32_t offset) const {
    constexpr uint32_t kTritonsRange = 0x7FFF'FFFE;
    constexpr uint32_t kMostAdded = 4096;  // by an instruction's own offset
    return offset_limit_ == kTritonsRange && offset > kTritonsRange + kMostAdded;
  }
  /// If so, a lane with no index goes to address(0, 0, offset), within the first `plain_bytes`.
  [[nodiscard]] bool is_plain() const { return !adds_lane_ && !is_swizzled(); }
  [[nodiscard]] uint64_t plain_bytes() const { return index_limit_ == 0 ? 0 : offset_limit_; }
  /// If so, a lane's words are not side by side.
  [[nodiscard]] bool is_swizzled() const { return element_bytes_ != 0; }

  // A scalar load sees only these.
  uint64_t base;
  uint64_t scalar_bytes;

 private:
  void set_cdna_rules(std::span<const uint32_t, 4> words, uint64_t raw_limit, bool is_indexed);
  void set_rdna_rules(std::span<const uint32_t, 4> words, uint64_t raw_limit, bool is_indexed);

  uint64_t start_;
  uint32_t stride_;
  uint32_t group_;              // the indices that a swizzle interleaves
  uint32_t element_bytes_ = 0;  // of a swizzle
  bool adds_lane_;
  uint64_t index_limit_ = ~uint64_t{0};
  uint64_t offset_limit_ = ~uint64_t{0};
};

}  // namespace kcts::emu::amdgpu
