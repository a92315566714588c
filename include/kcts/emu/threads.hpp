// Thread indices, barriers, shuffles and ballots, as CUDA and HIP spell them.
#pragma once

#include <kcts/emu/core.hpp>
#include <kcts/emu/vector_types.hpp>
#include <type_traits>

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): CUDA's names

// Constant for any one thread, which also keeps the compiler from instrumenting their reads.
extern "C" const uint3 threadIdx __asm__("kcts_emu_thread_index");
extern "C" const uint3 blockIdx __asm__("kcts_emu_block_index");
extern "C" const uint3 blockDim __asm__("kcts_emu_block_size");
extern "C" const uint3 gridDim __asm__("kcts_emu_grid_size");
extern "C" const int warpSize __asm__("kcts_emu_wave_size");
extern "C" const bool kcts_emu_is_first_thread __asm__("kcts_emu_first_thread");

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

namespace kcts::emu {

inline int block_threads() { return static_cast<int>(blockDim.x * blockDim.y * blockDim.z); }

inline unsigned lane_id() {
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % warpSize;
}

/// A lane mask. A signed -1 is all lanes, but 0xffffffff is only the first 32, as in HIP.
using Mask = unsigned long long;

template <class T>
T shuffle(Site site, WaveOp op, bool has_mask, Mask mask, T value, long long operand,
          int width = warpSize) {
  static_assert(sizeof(T) <= 8, "shuffles move at most 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = wave_call({op, has_mask, mask, bits, static_cast<int>(operand), width, site});
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

inline Mask ballot(Site site, bool has_mask, Mask mask, int vote) {
  return wave_call({WaveOp::ballot, has_mask, mask, vote != 0 ? 1U : 0U, 0, warpSize, site});
}

inline Mask active_mask(Site site) {
  return wave_call({WaveOp::active_mask, false, 0, 0, 0, warpSize, site});
}

/// CUDA's masks have 32 bits, and `~` or `<<` shows it.
template <class Result>
Result narrow_mask(Site site, Mask lanes) {
  if (static_cast<Result>(lanes) != lanes)
    not_modelled("CUDA's 32-bit masks on a wave of 64", site);
  return static_cast<Result>(lanes);
}

template <class Widest>
Widest active_lanes(Site site) {
  return narrow_mask<Widest>(site, active_mask(site));
}

/// HIP takes only masks of 64 bits, so a narrower one is CUDA's.
template <class Widest, class Given>
auto masked_ballot(Site site, Given mask, int vote) {
  if constexpr (sizeof(Given) < sizeof(Mask)) {
    return static_cast<unsigned>(ballot(site, true, static_cast<unsigned>(mask), vote));
  } else {
    return narrow_mask<Widest>(site, ballot(site, true, mask, vote));
  }
}

inline void sync_wave(Site site) { wave_call({WaveOp::sync, false, 0, 0, 0, warpSize, site}); }

inline void sync_wave(Site site, Mask mask) {
  wave_call({WaveOp::sync, true, mask, 0, 0, warpSize, site});
}

/// The vendors' predicates are `int`, which drops a fraction and the upper half of 64 bits.
inline bool holds(int predicate) { return predicate != 0; }

}  // namespace kcts::emu

#define KCTS_SITE (::kcts::emu::Site{__FILE__, __LINE__, __COUNTER__})
/// The site of a barrier, shuffle or vote, where threads meet.
#define KCTS_MEETING \
  (::kcts::emu::Site{__FILE__, __LINE__, KCTS_MARK(kcts_meeting_mark) __COUNTER__})

#ifdef KCTS_EMU_FOR_NVIDIA
#define KCTS_WIDEST_MASK unsigned
#else
#define KCTS_WIDEST_MASK ::kcts::emu::Mask
#endif

#define __syncthreads() static_cast<void>(::kcts::emu::barrier(KCTS_MEETING))
#define __syncthreads_count(...) ::kcts::emu::barrier(KCTS_MEETING, ::kcts::emu::holds(__VA_ARGS__))
#define __syncthreads_or(...) static_cast<int>(__syncthreads_count(__VA_ARGS__) != 0)
#define __syncthreads_and(...) \
  static_cast<int>(__syncthreads_count(!::kcts::emu::holds(__VA_ARGS__)) == 0)
#define __syncwarp(...) ::kcts::emu::sync_wave(KCTS_MEETING __VA_OPT__(, ) __VA_ARGS__)
#define __builtin_amdgcn_s_barrier() __syncthreads()
#define __builtin_amdgcn_wave_barrier() __syncwarp()
#define __threadfence() ::kcts::emu::fence(::kcts::emu::Scope::device)
#define __threadfence_block() ::kcts::emu::fence(::kcts::emu::Scope::block)
#define __threadfence_system() ::kcts::emu::fence(::kcts::emu::Scope::system)
#define __lane_id() ::kcts::emu::lane_id()

#define KCTS_SHUFFLE(op, ...) \
  ::kcts::emu::shuffle(KCTS_MEETING, ::kcts::emu::WaveOp::op, __VA_ARGS__)
#define __shfl_sync(...) KCTS_SHUFFLE(index, true, __VA_ARGS__)
#define __shfl_up_sync(...) KCTS_SHUFFLE(up, true, __VA_ARGS__)
#define __shfl_down_sync(...) KCTS_SHUFFLE(down, true, __VA_ARGS__)
#define __shfl_xor_sync(...) KCTS_SHUFFLE(butterfly, true, __VA_ARGS__)
#define __shfl(...) KCTS_SHUFFLE(index, false, 0, __VA_ARGS__)
#define __shfl_up(...) KCTS_SHUFFLE(up, false, 0, __VA_ARGS__)
#define __shfl_down(...) KCTS_SHUFFLE(down, false, 0, __VA_ARGS__)
#define __shfl_xor(...) KCTS_SHUFFLE(butterfly, false, 0, __VA_ARGS__)

#define KCTS_VOTE(...) ::kcts::emu::ballot(KCTS_MEETING, true, __VA_ARGS__)
#define __ballot_sync(...) ::kcts::emu::masked_ballot<KCTS_WIDEST_MASK>(KCTS_MEETING, __VA_ARGS__)
#define __any_sync(...) static_cast<int>(KCTS_VOTE(__VA_ARGS__) != 0)
#define __all_sync(mask, ...) \
  static_cast<int>(KCTS_VOTE(mask, !::kcts::emu::holds(__VA_ARGS__)) == 0)
#define __ballot(...) ::kcts::emu::ballot(KCTS_MEETING, false, 0, __VA_ARGS__)
#define __any(...) static_cast<int>(__ballot(__VA_ARGS__) != 0)
#define __all(...) static_cast<int>(__ballot(!::kcts::emu::holds(__VA_ARGS__)) == 0)
#define __activemask() ::kcts::emu::active_lanes<KCTS_WIDEST_MASK>(KCTS_MEETING)

#define __trap() ::kcts::emu::trap("__trap()", KCTS_SITE)

// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
