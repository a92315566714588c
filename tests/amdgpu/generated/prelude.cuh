// What generated kernels are written in. Given -fwrapv and -fno-strict-aliasing, each function here
// has one result for all its arguments, but for the sign and the payload of a NaN.
// No vendor's header is included, as parsing one takes longer than compiling ten kernels.
#pragma once

#define KERNEL extern "C" __attribute__((global))
#define FUNCTION static __attribute__((device, noinline))
#define INLINE static __attribute__((device, always_inline))
#define SHARED __attribute__((shared, aligned(16)))
#define CONSTANT __attribute__((constant))
#define GLOBAL __attribute__((device))

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using i128 = __int128;
using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;
template <class Element, int kLength>
using Vector = Element __attribute__((ext_vector_type(kLength)));

template <class To, class From>
INLINE To convert(From x) {
  if constexpr (__is_arithmetic(From)) {
    return static_cast<To>(x);
  } else {
    return __builtin_convertvector(x, To);
  }
}

// Chips differ in the NaNs that they make, so all NaNs get the same bits.
template <class Bits, class Float>
INLINE Bits bits_of(Float x) {
  return x != x ? Bits(-1) : __builtin_bit_cast(Bits, x);
}

// Replaces a divisor of 0, and that of the one signed quotient that overflows.
template <class T>
INLINE T divisor(T a, T b, T least) {
  return (b == T(0)) | ((a == least) & (b == T(-1))) ? T(3) : b;
}

// fmin and fmax may return either zero, so these are IEEE 754-2019's. For AMD, Clang 22 fuses two
// of them into an instruction that does not ignore a signalling NaN, unless it is quieted here.
template <class Float>
INLINE Float quieted(Float x) {
#ifdef __AMDGCN__
  return __builtin_elementwise_canonicalize(x);
#else
  return x;
#endif
}

template <class Float>
INLINE Float lesser(Float a, Float b) {
  return __builtin_elementwise_minimumnum(quieted(a), quieted(b));
}

template <class Float>
INLINE Float greater(Float a, Float b) {
  return __builtin_elementwise_maximumnum(quieted(a), quieted(b));
}

// For NVIDIA, Clang 22's ldexp of an f16 does not underflow as it should.
template <class Float>
INLINE Float scaled(Float x, i32 exponent) {
#ifndef __AMDGCN__
  if constexpr (sizeof(Float) == 2) return __builtin_elementwise_ldexp(f32(x), exponent);
#endif
  return __builtin_elementwise_ldexp(x, exponent);
}

// For values that a loop or a function makes, which have no place of their own in the output.
// No two values take one trace to the same result, and nor does one value take two traces.
template <class Bits>
INLINE void mix(u32& trace, Bits x) {
  if constexpr (sizeof(Bits) <= 4) {
    trace = trace * 33 + x;
  } else {
    for (u32 i = 0; i < sizeof(Bits) / 4; ++i) {
      mix(trace, __builtin_bit_cast(Vector<u32, sizeof(Bits) / 4>, x)[i]);
    }
  }
}

// The collectives work within groups of 32 threads, all of which must call them.
#ifdef __AMDGCN__

INLINE u32 thread_x() { return __builtin_amdgcn_workitem_id_x(); }
INLINE u32 thread_y() { return __builtin_amdgcn_workitem_id_y(); }
INLINE u32 thread_z() { return __builtin_amdgcn_workitem_id_z(); }
INLINE u32 block_x() { return __builtin_amdgcn_workgroup_id_x(); }
INLINE u32 block_y() { return __builtin_amdgcn_workgroup_id_y(); }
INLINE u32 block_z() { return __builtin_amdgcn_workgroup_id_z(); }
INLINE u32 block_width() { return __builtin_amdgcn_workgroup_size_x(); }

INLINE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

INLINE u32 first_lane_of_group() {
  return __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0)) & 32;
}

INLINE u32 shuffle(u32 x, u32 lane) {
  return __builtin_amdgcn_ds_bpermute((first_lane_of_group() + lane % 32) * 4, x);
}

INLINE u32 ballot(bool vote) { return __builtin_amdgcn_ballot_w64(vote) >> first_lane_of_group(); }

INLINE u32 broadcast(u32 x, u32 lane) {
  const u32 low = __builtin_amdgcn_readlane(x, lane);
  const u32 high = __builtin_amdgcn_readlane(x, (lane + 32) % __builtin_amdgcn_wavefrontsize());
  return first_lane_of_group() == 0 ? low : high;
}

// Either leaves 64 vector registers. CDNA doubles the number, and shares it with a0 to a31.
#ifdef __GFX9__
#define FEW_REGISTERS __attribute__((amdgpu_num_vgpr(48)))
#else
#define FEW_REGISTERS __attribute__((amdgpu_num_vgpr(64)))
#endif
#define TEN(r) r "0", r "1", r "2", r "3", r "4", r "5", r "6", r "7", r "8", r "9"

// Does nothing, but in a kernel with FEW_REGISTERS the compiler must spill much of what is live.
INLINE void claim_registers() {
  asm volatile("" ::
                   : TEN("v"), TEN("v1"), TEN("v2"), TEN("v3"), TEN("v4"), TEN("v5"), TEN("s"),
                     TEN("s1"), TEN("s2"), TEN("s4"), TEN("s5"), TEN("s6"), TEN("s7"), TEN("s8"),
                     TEN("s9"));
#ifdef __GFX9__
  asm volatile("" ::: "a31");
#endif
}

// AMD's ways to move a value to a fixed lane. NVIDIA's side says what each must do.
template <int kControl, int kRows, int kBanks, bool kZeroes>
INLINE u32 dpp(u32 old, u32 x, u32 /*lane*/, int /*source*/) {
  return __builtin_amdgcn_update_dpp(old, x, kControl, kRows * 5, kBanks, kZeroes);
}

template <int kAnd, int kOr, int kXor>
INLINE u32 swizzle(u32 x, u32 /*lane*/) {
  return __builtin_amdgcn_ds_swizzle(x, kAnd | kOr << 5 | kXor << 10);
}

#else

INLINE u32 thread_x() { return __nvvm_read_ptx_sreg_tid_x(); }
INLINE u32 thread_y() { return __nvvm_read_ptx_sreg_tid_y(); }
INLINE u32 thread_z() { return __nvvm_read_ptx_sreg_tid_z(); }
INLINE u32 block_x() { return __nvvm_read_ptx_sreg_ctaid_x(); }
INLINE u32 block_y() { return __nvvm_read_ptx_sreg_ctaid_y(); }
INLINE u32 block_z() { return __nvvm_read_ptx_sreg_ctaid_z(); }
INLINE u32 block_width() { return __nvvm_read_ptx_sreg_ntid_x(); }

INLINE void barrier() { __syncthreads(); }
INLINE u32 shuffle(u32 x, u32 lane) { return __nvvm_shfl_sync_idx_i32(~0U, x, lane % 32, 31); }
INLINE u32 ballot(bool vote) { return __nvvm_vote_ballot_sync(~0U, vote); }
INLINE u32 broadcast(u32 x, u32 lane) { return shuffle(x, lane); }

#define FEW_REGISTERS
INLINE void claim_registers() {}

// `source` is a place in the lane's row of 16, or outside it.
template <int kControl, int kRows, int kBanks, bool kZeroes>
INLINE u32 dpp(u32 old, u32 x, u32 lane, int source) {
  const u32 moved = shuffle(x, (lane & 16) | (source & 15));
  const bool is_written = (kRows >> lane / 16) & (kBanks >> lane % 16 / 4) & 1;
  if (!is_written) return old;
  if (source < 0 || source > 15) return kZeroes ? 0 : old;
  return moved;
}

template <int kAnd, int kOr, int kXor>
INLINE u32 swizzle(u32 x, u32 lane) {
  return shuffle(x, ((lane & kAnd) | kOr) ^ kXor);
}

#endif
