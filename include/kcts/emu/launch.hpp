// What `kernel<<<...>>>(...)` and hipLaunchKernelGGL become.
#pragma once

#include <kcts/emu/threads.hpp>

namespace kcts::emu {

struct Stream;

template <class Call>
struct PendingLaunch {
  Launch launch;
  Call call;

  template <class... Args>
  void operator()(Args... args) {
    const auto thread = [call = call, args...] { call(args...); };
    launch.entry = [](const void* closure) { (*static_cast<const decltype(thread)*>(closure))(); };
    launch.args = &thread;
    launch.args_bytes = sizeof thread;
    emu::launch(launch);
  }
};

template <class Call>
PendingLaunch<Call> configure(const char* name, Site site, Call call, dim3 grid, dim3 block,
                              size_t shared_bytes = 0, Stream* /*stream*/ = nullptr) {
  return {{name,
           site,
           {grid.x, grid.y, grid.z},
           {block.x, block.y, block.z},
           shared_bytes,
           nullptr,
           nullptr,
           0,
           false},
          call};
}

}  // namespace kcts::emu

// clang-format off
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#ifdef KCTS_NO_REWRITE
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  ::kcts::emu::configure("", KCTS_SITE, (kernel), (grid), (block), (shared), (stream))(__VA_ARGS__)
#else
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__)
#endif
// clang-format on
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
