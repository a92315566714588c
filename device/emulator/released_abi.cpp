// What plug-ins that were built with the headers of release 0.1 call. The plug-in ABI only grows.
#include <algorithm>
#include <cstddef>
#include <kcts/emu/amd.hpp>
#include <kcts/emu/runtime.hpp>

// NOLINTBEGIN(misc-use-internal-linkage,readability-identifier-naming): exported, with no header
namespace kcts::emu {

void fence() { fence(Scope::device); }

uint64_t atomic_begin(void* address, size_t bytes, AccessKind kind, bool steers) {
  return atomic_begin(address, bytes, kind, steers, Scope::device);
}

Float4 mfma_16x16x32(Site site, bool a_is_bf8, bool b_is_bf8, uint64_t a, uint64_t b, Float4 sums) {
  return mfma_16x16x32(site, a_is_bf8, b_is_bf8, a, b, sums, 0, 0, 0);
}

size_t& shared_opt_in() {
  static size_t bytes = 0;
  return bytes;
}

namespace runtime {

cudaError_t opt_in_to_shared_memory(int bytes) {
  const cudaError_t error = opt_in_to_shared_memory(nullptr, bytes);
  if (error == cudaSuccess) shared_opt_in() = std::max<size_t>(shared_opt_in(), bytes);
  return error;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return cudaGetDeviceProperties(properties, device, offsetof(cudaDeviceProp, major));
}

}  // namespace runtime
}  // namespace kcts::emu
// NOLINTEND(misc-use-internal-linkage,readability-identifier-naming)
