// The manuals leave out that the scalar offset counts against the range, and that CDNA checks an
// access's end. AMD has measured both on chips.
#include "emulator/amdgpu/instructions/buffer_resource.hpp"

#include <algorithm>

namespace kcts::emu::amdgpu {

BufferResource::BufferResource(Family family, std::span<const uint32_t, 4> words,
                               uint32_t scalar_offset, bool is_indexed)
    : base(words[0] | uint64_t{words[1] & 0xFFFF} << 32),
      start_(base + scalar_offset),
      stride_(words[1] >> 16 & 0x3FFF),
      group_(8 << (words[3] >> 21 & 3)),
      adds_lane_((words[3] >> 23 & 1) != 0) {
  constexpr uint32_t kStrideScales[] = {1, 4, 8, 32};
  scalar_bytes = uint64_t{std::max(stride_, 1U)} * words[2];
  if (family == Family::rdna4) stride_ *= kStrideScales[words[3] >> 18 & 3];
  const uint64_t raw_limit = words[2] - std::min(words[2], scalar_offset);
  is_rdna(family) ? set_rdna_rules(words, raw_limit, is_indexed)
                  : set_cdna_rules(words, raw_limit, is_indexed);
}

void BufferResource::set_cdna_rules(std::span<const uint32_t, 4> words, uint64_t raw_limit,
                                    bool is_indexed) {
  const uint32_t format = words[3] >> 15 & 0xF;
  const bool is_per_lane = adds_lane_;
  if (!is_per_lane && format == 0) {
    index_limit_ = 0;  // an unbound resource
  } else if (is_indexed && stride_ != 0) {
    index_limit_ = words[2];
  } else if (is_indexed || !is_per_lane) {
    offset_limit_ = raw_limit;
  }
  if (is_per_lane && words[1] >> 31 != 0) element_bytes_ = 4;
  adds_lane_ &= is_swizzled() || !is_indexed;
  if (adds_lane_) stride_ |= format << 14;
}

void BufferResource::set_rdna_rules(std::span<const uint32_t, 4> words, uint64_t raw_limit,
                                    bool is_indexed) {
  const uint32_t swizzle = words[1] >> 30;
  if (swizzle != 0 && (is_indexed || adds_lane_)) element_bytes_ = swizzle == 3 ? 16 : 4;
  adds_lane_ &= !is_indexed;
  const uint32_t rule = words[3] >> 28 & 3;  // OOB_SELECT
  const bool is_unbound = (words[3] >> 12 & 0x3F) == 0;
  if (is_unbound || (rule == 2 && words[2] == 0)) {
    index_limit_ = 0;
  } else if (rule < 2) {
    index_limit_ = words[2];
    if (rule == 0) offset_limit_ = stride_;
  } else if (rule == 3 && is_swizzled() && stride_ != 0) {
    index_limit_ = raw_limit;
    offset_limit_ = stride_;
  } else if (rule == 3) {
    offset_limit_ = raw_limit;
  }
}

}  // namespace kcts::emu::amdgpu
