// What the stand-ins for CUDA's driver and runtime share.
#pragma once

#include <cuda.h>

#include <span>

#include "emulator/runtimes/cuda/errors.hpp"
#include "emulator/runtimes/host/calls.hpp"

namespace kcts::emu::cuda {

using namespace host;

/// The release whose interface the stand-ins follow.
inline constexpr int kDriverVersion = 13000;

/// One of the emulator's objects, as the opaque pointer that CUDA has for it.
template <class Handle, class Object>
void give_handle(Handle* result, Object& object) {
  given(result) = reinterpret_cast<Handle>(&object);
}

template <class Handle>
std::span<const void* const> handles(const Handle* first, size_t count) {
  expect(first != nullptr || count == 0);
  return {reinterpret_cast<const void* const*>(first), count};
}

inline void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
inline CUdeviceptr number(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

inline void expect_device(int device) { expect(device == 0, Error::invalid_device); }

}  // namespace kcts::emu::cuda
