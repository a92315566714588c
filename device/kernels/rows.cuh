// Copying and adding one row with one wave, whose lanes are threadIdx.x.
#pragma once

#include "device/kernels/common.cuh"

namespace kcts::kernels {

static __device__ __forceinline__ bool takes_vectors(const View& row) {
  return row.col_stride == 1 && is_aligned(row.data, sizeof(uint4));
}

static __device__ inline void copy_row(const View from, const View to) {
  int64_t vectors = 0;
  if (takes_vectors(from) && takes_vectors(to))
    vectors = to.cols * to.bytes / int64_t{sizeof(uint4)};
  for (int64_t i = threadIdx.x; i < vectors; i += warpSize) {
    reinterpret_cast<uint4*>(to.data)[i] = reinterpret_cast<const uint4*>(from.data)[i];
  }
  for (int64_t col = vectors * int64_t{sizeof(uint4)} / to.bytes + threadIdx.x; col < to.cols;
       col += warpSize) {
    store_bits(to, 0, col, load_bits(from, 0, col));
  }
}

/// Adds each 16-bit float of `value` to that of a word, with no atomic but compare-and-swap.
template <class Word>
static __device__ inline void add_by_swapping(Type type, Word* word, Word value) {
  for (Word seen = 0, expected = 1; seen != expected;) {
    expected = seen;
    uint32_t sums = 0;
    for (unsigned shift = 0; shift < 8 * sizeof(Word); shift += 16) {
      const float sum = widen(seen >> shift & 0xFFFF, spec_of(type)) +
                        widen(value >> shift & 0xFFFF, spec_of(type));
      sums |= narrow(sum, spec_of(type)) << shift;
    }
    seen = atomicCAS(word, expected, static_cast<Word>(sums));
  }
}

/// Adds two 16-bit floats to the two in a word.
static __device__ __forceinline__ void atomic_add_pair(Type type, uint32_t* word, uint32_t pair) {
  if (!may_use(NativePath::packed_atomics)) return add_by_swapping(type, word, pair);
  type == Type::f16 ? atomic_add_f16x2(word, pair) : atomic_add_bf16x2(word, pair);
}

/// Adds the 16-bit float `bits` to an element. Packed atomics are the fast ones, so where the
/// element's partner in its 32-bit word is in the same row, that gets -0, which changes no number.
static __device__ inline void atomic_add_half(const View& row, int64_t col, uint32_t bits) {
  auto* at = reinterpret_cast<uint16_t*>(address_of(row, 0, col));
  const bool low = is_aligned(at, sizeof(uint32_t));
  if (row.col_stride == 1 && (low ? col + 1 < row.cols : col > 0)) {
    const uint32_t pair = low ? 0x80000000U | bits : bits << 16 | 0x8000U;
    atomic_add_pair(row.type, reinterpret_cast<uint32_t*>(low ? at : at - 1), pair);
  } else if (!may_use(NativePath::half_atomics)) {
    add_by_swapping(row.type, at, static_cast<uint16_t>(bits));
  } else if (row.type == Type::f16) {
    atomic_add_f16(at, static_cast<uint16_t>(bits));
  } else {
    atomic_add_bf16(at, static_cast<uint16_t>(bits));
  }
}

/// Adds `value`, rounded to the row's type, to an element.
static __device__ __forceinline__ void atomic_add_to(const View& row, int64_t col, float value) {
  if (row.type == Type::f32) {
    atomicAdd(reinterpret_cast<float*>(address_of(row, 0, col)), value);
  } else {
    atomic_add_half(row, col, from_float(row.type, value));
  }
}

static __device__ inline void atomic_add_row(const View from, const View to) {
  for (int64_t col = threadIdx.x; col < to.cols; col += warpSize) {
    atomic_add_to(to, col, load(from, 0, col));
  }
}

}  // namespace kcts::kernels
