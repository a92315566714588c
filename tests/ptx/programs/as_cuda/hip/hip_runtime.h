// Lets nvcc compile the source emulator's twins.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
#define __atomic_load_n(from, order) __nv_atomic_load_n(from, order, __NV_THREAD_SCOPE_DEVICE)
#define __atomic_store_n(to, value, order) \
  __nv_atomic_store_n(to, value, order, __NV_THREAD_SCOPE_DEVICE)
#define __atomic_thread_fence(order) __nv_atomic_thread_fence(order, __NV_THREAD_SCOPE_DEVICE)
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
