// Eight neighbouring elements of a row: as vectors where they are whole and aligned, else one by
// one.
#pragma once

#include "device/kernels/common.cuh"

namespace kcts::kernels {

struct Octet {
  uint32_t bits[kOctet];
};

KCTS_INLINE bool is_whole_octet(const View& view, int64_t row, int64_t first) {
  return view.col_stride == 1 && first + kOctet <= view.cols &&
         is_aligned(address_of(view, row, first), view.bytes == 1 ? 8 : 16);
}

/// Elements past the end of the row are zero.
static __device__ __forceinline__ Octet load_octet(const View& view, int64_t row, int64_t first) {
  if (!is_whole_octet(view, row, first)) {
    Octet octet{};
    for (int i = 0; i < kOctet && first + i < view.cols; ++i) {
      octet.bits[i] = load_bits(view, row, first + i);
    }
    return octet;
  }
  const char* at = address_of(view, row, first);
  if (view.bytes == 1) {
    const uint2 v = *reinterpret_cast<const uint2*>(at);
    return {{v.x & 255, v.x >> 8 & 255, v.x >> 16 & 255, v.x >> 24, v.y & 255, v.y >> 8 & 255,
             v.y >> 16 & 255, v.y >> 24}};
  }
  const uint4 v = *reinterpret_cast<const uint4*>(at);
  if (view.bytes == 2) {
    return {{v.x & 65535, v.x >> 16, v.y & 65535, v.y >> 16, v.z & 65535, v.z >> 16, v.w & 65535,
             v.w >> 16}};
  }
  const uint4 w = reinterpret_cast<const uint4*>(at)[1];
  return {{v.x, v.y, v.z, v.w, w.x, w.y, w.z, w.w}};
}

/// Stores `element(i)` at column `first + i`, for the columns that the row has.
template <class Element>
static __device__ __forceinline__ void store_octet(const View& view, int64_t row, int64_t first,
                                                   Element element) {
  if (!is_whole_octet(view, row, first)) {
    for (int i = 0; i < kOctet && first + i < view.cols; ++i)
      store_bits(view, row, first + i, element(i));
    return;
  }
  uint32_t b[kOctet];
  for (int i = 0; i < kOctet; ++i) b[i] = element(i);
  char* at = address_of(view, row, first);
  if (view.bytes == 1) {
    *reinterpret_cast<uint2*>(at) = {b[0] | b[1] << 8 | b[2] << 16 | b[3] << 24,
                                     b[4] | b[5] << 8 | b[6] << 16 | b[7] << 24};
  } else if (view.bytes == 2) {
    *reinterpret_cast<uint4*>(at) = {b[0] | b[1] << 16, b[2] | b[3] << 16, b[4] | b[5] << 16,
                                     b[6] | b[7] << 16};
  } else {
    reinterpret_cast<uint4*>(at)[0] = {b[0], b[1], b[2], b[3]};
    reinterpret_cast<uint4*>(at)[1] = {b[4], b[5], b[6], b[7]};
  }
}

/// Calls `visit(row, first column)` for this thread's share of a matrix's octets.
template <class Visit>
static __device__ __forceinline__ void for_each_octet(const View& view, Visit visit) {
  const int64_t across = ceil_div(view.cols, kOctet);
  for (int64_t i = first_thread(); i < view.rows * across; i += all_threads()) {
    visit(i / across, i % across * kOctet);
  }
}

/// The mask of this thread's group of `width` neighbouring lanes, in a one-dimensional block.
static __device__ __forceinline__ LaneMask octet_lanes(int width) {
  return lane_range(static_cast<int>(threadIdx.x % warpSize) / width * width, width);
}

}  // namespace kcts::kernels
