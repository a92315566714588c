// The stand-ins for libcudart. A function that is the driver's in all but name is passed on to it.
// This header leaves out cuda_runtime_api.h, whose signatures are those of only one release.
#pragma once

#include <driver_types.h>

#include "emulator/runtimes/cuda/common.hpp"

namespace kcts::emu::cuda {

/// 12090 for CUDA 12.9. Each library has its own.
extern const int kRuntimeVersion;

/// An error becomes the thread's last.
cudaError_t call(Body body, Needs needs = Needs::working_device,
                 const char* function = __builtin_FUNCTION(),
                 const void* return_address = __builtin_return_address(0));

inline void check(CUresult result) { expect(result == CUDA_SUCCESS, static_cast<Error>(result)); }

/// For a body that is one call of the driver.
template <class Lambda>
cudaError_t pass_on(const Lambda& lambda, const char* function = __builtin_FUNCTION(),
                    const void* return_address = __builtin_return_address(0)) {
  return call([&] { check(lambda()); }, Needs::nothing, function, return_address);
}

/// The runtime's structure as the driver's, which is laid out alike.
template <class Drivers, class Runtimes>
auto as(Runtimes* value) {
  static_assert(sizeof(Drivers) == sizeof(Runtimes));
  return reinterpret_cast<std::conditional_t<std::is_const_v<Runtimes>, const Drivers, Drivers>*>(
      value);
}

/// Fills a cudaDeviceProp of this library's release.
void describe_device(void* properties, int device);

}  // namespace kcts::emu::cuda
