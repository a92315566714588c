// Hopper's instructions, one function each. The PTX manual has their meaning.
#pragma once

#include "device/interface/hopper.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels::hopper {

static __device__ __forceinline__ uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

static __device__ __forceinline__ void init_barrier(uint64_t& barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&barrier)),
               "r"(arrivals)
               : "memory");
}

static __device__ __forceinline__ void arrive(uint64_t& barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(&barrier))
               : "memory");
}

static __device__ __forceinline__ void arrive_expecting(uint64_t& barrier, int bytes) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)),
      "r"(bytes)
      : "memory");
}

/// Traps after a few seconds: a suite for faulty machines must not hang them.
static __device__ __forceinline__ void wait_for(uint64_t& barrier, int parity) {
  asm volatile(
      "{ .reg .pred done; .reg .u64 now, limit;\n"
      "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@done bra over;\n"
      "mov.u64 limit, %%globaltimer; add.u64 limit, limit, 8000000000;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@done bra over;\n"
      "mov.u64 now, %%globaltimer; setp.gt.u64 done, now, limit;\n"
      "@!done bra again;\n"
      "trap;\n"
      "over: }" ::"r"(shared_address(&barrier)),
      "r"(parity)
      : "memory");
}

/// Lets TMA and wgmma see what this thread has written to shared memory.
static __device__ __forceinline__ void publish_writes() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

static __device__ __forceinline__ void sync_consumers() {
  asm volatile("bar.sync 1, %0;" ::"n"(kConsumers * kWarpgroup) : "memory");
}

/// The barrier counts the box's bytes as they land.
static __device__ __forceinline__ void fetch_box(void* to, const TileMap& map, int k, int line,
                                                 int batch, uint64_t& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(to)),
      "l"(&map), "r"(k), "r"(line), "r"(batch), "r"(shared_address(&barrier))
      : "memory");
}

static __device__ __forceinline__ void fetch_word(float& to, const void* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(&to)), "l"(from)
               : "memory");
}

static __device__ __forceinline__ void wait_for_words() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

static __device__ __forceinline__ uint32_t pack_bf16(float low, float high) {
  uint32_t pair = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

constexpr int kMmaDepth = 32;

/// A thread's share of a part. For j below 16, sums[4 j + 2 h + i] is in row lane / 4 + 8 h of the
/// warp's 16, and in column 8 j + 2 (lane % 4) + i.
struct Part {
  float sums[kPartRows * kPartCols / kWarpgroup];
};

/// Describes lines in the 128-byte swizzle, whose groups of eight lie 1024 bytes apart.
static __device__ __forceinline__ uint64_t matrix_at(const void* first) {
  return uint64_t{1} << 62 | uint64_t{8 * kStageDepth / 16} << 32 | uint64_t{1} << 16 |
         (shared_address(first) & 0x3FFFF) / 16;
}

/// Keeps the compiler from moving a use of the sums across the start or end of a multiplication.
static __device__ __forceinline__ void pin(Part& part) {
#pragma unroll
  for (float& sum : part.sums) asm volatile("" : "+f"(sum)::"memory");
}

static __device__ __forceinline__ void begin_multiplying() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/// Closes a batch of multiplications.
static __device__ __forceinline__ void end_multiplying() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int kMostRunning>
static __device__ __forceinline__ void wait_for_batches() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kMostRunning) : "memory");
}

#define KCTS_SUMS_4(i) "+f"(d[(i)]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define KCTS_SUMS_16(i) \
  KCTS_SUMS_4(i), KCTS_SUMS_4((i) + 4), KCTS_SUMS_4((i) + 8), KCTS_SUMS_4((i) + 12)
#define KCTS_WGMMA(types)                                                                     \
  asm volatile(                                                                               \
      "{ .reg .pred keep; setp.ne.b32 keep, %66, 0;\n"                                        \
      "wgmma.mma_async.sync.aligned.m64n128k32.f32." types                                    \
      " { "                                                                                   \
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, " \
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, " \
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, " \
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63 "                                \
      "}, %64, %65, keep, 1, 1; }"                                                            \
      : KCTS_SUMS_16(0), KCTS_SUMS_16(16), KCTS_SUMS_16(32), KCTS_SUMS_16(48)                 \
      : "l"(a), "l"(b), "r"(static_cast<int>(keep)))

/// part = a b, over kMmaDepth terms, plus the old part if `keep`.
template <Type kA, Type kB>
static __device__ __forceinline__ void multiply(Part& part, uint64_t a, uint64_t b, bool keep) {
  auto& d = part.sums;
  if constexpr (kA == Type::e4m3fn && kB == Type::e4m3fn) KCTS_WGMMA("e4m3.e4m3");
  if constexpr (kA == Type::e4m3fn && kB == Type::e5m2) KCTS_WGMMA("e4m3.e5m2");
  if constexpr (kA == Type::e5m2 && kB == Type::e4m3fn) KCTS_WGMMA("e5m2.e4m3");
  if constexpr (kA == Type::e5m2 && kB == Type::e5m2) KCTS_WGMMA("e5m2.e5m2");
}

}  // namespace kcts::kernels::hopper
