// Errors, versions and the device.
#include <cuda_runtime_api.h>

#include <utility>

#include "emulator/runtimes/cuda/runtime/runtime.hpp"
#include "emulator/runtimes/fresh_starts.hpp"

using namespace kcts::emu::cuda;

namespace {

struct LastError {
  Error error = Error::none;
  bool is_fault = false;
  uint64_t start = kcts::emu::fresh_starts;
};

thread_local LastError last;

cudaError_t last_error() {
  serve({"cudaGetLastError", nullptr}, Needs::nothing, [] {
    if (last.start != kcts::emu::fresh_starts || (last.is_fault && fault() == Error::none))
      last = {};
  });
  return static_cast<cudaError_t>(last.error);
}

const char* or_unknown(const char* text) {
  return text == nullptr ? "unrecognized error code" : text;
}

}  // namespace

namespace kcts::emu::cuda {

cudaError_t call(Body body, Needs needs, const char* function, const void* return_address) {
  Error error = serve({function, return_address}, needs, body);
  if (error == Error::invalid_configuration && kRuntimeVersion >= 13000)
    error = Error::invalid_value;
  if (error != Error::none)
    serve({function, return_address}, Needs::nothing, [&] { last = {error, error == fault()}; });
  return static_cast<cudaError_t>(error);
}

int refuse_missing(const char* function, const void* return_address) {
  return call([&] { lack(function); }, Needs::device, function, return_address);
}

}  // namespace kcts::emu::cuda

extern "C" {

cudaError_t cudaPeekAtLastError() { return last_error(); }

cudaError_t cudaGetLastError() {
  const cudaError_t error = last_error();
  last = {};
  return error;
}

const char* cudaGetErrorName(cudaError_t error) { return or_unknown(error_name(error)); }

const char* cudaGetErrorString(cudaError_t error) { return or_unknown(error_text(error)); }

cudaError_t cudaDriverGetVersion(int* version) {
  return pass_on([&] { return cuDriverGetVersion(version); });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return call([&] { given(version) = kRuntimeVersion; }, Needs::nothing);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned release,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* outcome) {
  return pass_on([&] {
    return cuGetProcAddress(name, function, release, flags,
                            as<CUdriverProcAddressQueryResult>(outcome));
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* outcome) {
  return cudaGetDriverEntryPointByVersion(name, function, kRuntimeVersion, flags, outcome);
}

cudaError_t cudaGetDeviceCount(int* count) {
  return pass_on([&] { return cuDeviceGetCount(count); });
}

cudaError_t cudaGetDevice(int* device) {
  return pass_on([&] { return cuCtxGetDevice(device); });
}

cudaError_t cudaSetDevice(int device) {
  return call([&] { expect_device(device); }, Needs::device);
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return cudaGetDevice(device); }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return pass_on(
      [&] { return cuDeviceGetAttribute(value, CUdevice_attribute(attribute), device); });
}

cudaError_t cudaDeviceGetPCIBusId(char* name, int size, int device) {
  return pass_on([&] { return cuDeviceGetPCIBusId(name, size, device); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return pass_on([&] { return cuDeviceCanAccessPeer(can, device, peer); });
}

cudaError_t cudaDeviceSynchronize() { return pass_on(&cuCtxSynchronize); }

cudaError_t cudaCtxResetPersistingL2Cache() { return pass_on(&cuCtxResetPersistingL2Cache); }

cudaError_t cudaProfilerStart() { return cudaDeviceSynchronize(); }

cudaError_t cudaProfilerStop() { return cudaDeviceSynchronize(); }

cudaError_t cudaDeviceReset() {
  return pass_on([] { return cuDevicePrimaryCtxReset(0); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return pass_on([&] { return cuCtxGetFlags(flags); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return pass_on([&] { return cuDevicePrimaryCtxSetFlags(0, flags); });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit which) {
  return pass_on([&] { return cuCtxGetLimit(value, CUlimit(which)); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit which, size_t value) {
  return pass_on([&] { return cuCtxSetLimit(CUlimit(which), value); });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return pass_on([&] { return cuCtxGetCacheConfig(as<CUfunc_cache>(preference)); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return pass_on([&] { return cuCtxSetCacheConfig(CUfunc_cache(preference)); });
}

// Banks have had one width since Maxwell.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return cudaDeviceSynchronize(); }

cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  return pass_on([&] { return cuCtxGetStreamPriorityRange(lowest, highest); });
}
}
