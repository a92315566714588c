// Gives each warpgroup its role.
#pragma once

#include "device/kernels/hopper/epilogue.cuh"
#include "device/kernels/hopper/main_loop.cuh"

namespace kcts::kernels::hopper {

template <bool kFast>
static __device__ __forceinline__ void consume(const Args& args, int consumer, Shared& shared) {
  WarpRoom& room = shared.rooms[threadIdx.x / kWarp];
  Scheduler scheduler(args.product);
  Turn turn;
  for (Tile tile{}; scheduler.next(tile);) {
    if (tile.rows.first + consumer * kPartRows >= tile.rows.end) {
      pass_stages(args, tile, shared, turn);
      continue;
    }
    const int top = tile.rows.first + static_cast<int>(threadIdx.x / kWarp) * kWarpRows;
    fetch_scales(args, tile, top, room);
    Part parts[kPartsAcross] = {};
    const auto add = [&]<Type kA, Type kB>() {
      if constexpr (kFast) add_in_place<kA, kB>(args, tile, consumer, shared, turn, parts);
      if constexpr (!kFast) add_promoting<kA, kB>(args, tile, consumer, shared, turn, parts);
    };
    const auto with_a = [&]<Type kA>() {
      if (args.product.b.type == Type::e4m3fn) return add.template operator()<kA, Type::e4m3fn>();
      add.template operator()<kA, Type::e5m2>();
    };
    args.product.a.type == Type::e4m3fn ? with_a.template operator()<Type::e4m3fn>()
                                        : with_a.template operator()<Type::e5m2>();
    store_rows(args, tile, top, parts, room);
  }
}

template <bool kFast>
static __device__ __forceinline__ void run(const Args& args) {
  extern __shared__ uint8_t room[];
  auto& shared = *reinterpret_cast<Shared*>(room + (0 - shared_address(room)) % kSwizzleAlignment);
  if (threadIdx.x < kStages) {
    init_barrier(shared.full[threadIdx.x], 1);
    init_barrier(shared.empty[threadIdx.x], kConsumers * kWarpgroup / kWarp);
    publish_writes();
  }
  __syncthreads();

  // The shuffle tells the compiler that a warp's lanes all take one branch.
  const int role = __shfl_sync(kAllLanes, static_cast<int>(threadIdx.x / kWarpgroup), 0);
  if (role == kConsumers) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x % kWarpgroup != 0) return;
    Scheduler scheduler(args.product);
    Turn turn;
    for (Tile tile{}; scheduler.next(tile);) fetch_tile(args, tile, shared, turn);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    consume<kFast>(args, role, shared);
  }
}

// NOLINTBEGIN(misc-definitions-in-headers): only kernels.cu includes them
KCTS_KERNEL void __launch_bounds__(kThreads, 1)
    hopper_precise_kernel(const __grid_constant__ Args args) {
  run<false>(args);
}

KCTS_KERNEL void __launch_bounds__(kThreads, 1)
    hopper_fast_kernel(const __grid_constant__ Args args) {
  run<true>(args);
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace kcts::kernels::hopper
