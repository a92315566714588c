// The functions that CUDA 12 or 13 has with a signature of its own, or that early headers of 12
// lack. This file is built for each, with KCTS_CUDART_VERSION.
#include "emulator/runtimes/cuda/runtime/runtime.hpp"

using namespace kcts::emu::cuda;

const int kcts::emu::cuda::kRuntimeVersion = KCTS_CUDART_VERSION;

extern "C" {

#undef cuGraphAddDependencies
CUresult cuGraphAddDependencies(CUgraph, const CUgraphNode*, const CUgraphNode*, size_t);
CUresult cuStreamGetCaptureInfo_v3(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                                   const CUgraphNode**, const struct CUgraphEdgeData_st**, size_t*);
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void*, size_t, unsigned);

cudaError_t cudaGetDeviceProperties(void* properties, int device) {
  return call([&] { describe_device(properties, device); }, Needs::device);
}

// What follows the size says where the memory should be, and is only a hint.
cudaError_t cudaMemAdvise(void* address, size_t bytes) {
  return cudaStreamAttachMemAsync(nullptr, address, bytes, 0);
}

cudaError_t cudaMemPrefetchAsync(void* address, size_t bytes) {
  return cudaMemAdvise(address, bytes);
}

cudaError_t cudaLibraryLoadData(CUlibrary* library, const void* image) {
  return pass_on(
      [&] { return cuLibraryLoadData(library, image, nullptr, nullptr, 0, nullptr, nullptr, 0); });
}

cudaError_t cudaLibraryLoadFromFile(CUlibrary* library, const char* path) {
  return pass_on([&] {
    return cuLibraryLoadFromFile(library, path, nullptr, nullptr, 0, nullptr, nullptr, 0);
  });
}

cudaError_t cudaLibraryUnload(CUlibrary library) {
  return pass_on([&] { return cuLibraryUnload(library); });
}

cudaError_t cudaLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return pass_on([&] { return cuLibraryGetKernel(kernel, library, name); });
}

cudaError_t cudaLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                                 const char* name) {
  return pass_on([&] { return cuLibraryGetGlobal(address, bytes, library, name); });
}

#if KCTS_CUDART_VERSION >= 13000

cudaError_t cudaStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                     CUgraph* graph, const CUgraphNode** after,
                                     const CUgraphEdgeData_st** edges, size_t* count) {
  return pass_on(
      [&] { return cuStreamGetCaptureInfo_v3(stream, status, id, graph, after, edges, count); });
}

cudaError_t cudaGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                     const void*, size_t count) {
  return pass_on([&] { return cuGraphAddDependencies(graph, from, to, count); });
}

#else

cudaError_t cudaStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status,
                                        cuuint64_t* id, CUgraph* graph, const CUgraphNode** after,
                                        size_t* count) {
  return pass_on(
      [&] { return cuStreamGetCaptureInfo_v3(stream, status, id, graph, after, nullptr, count); });
}

cudaError_t cudaGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                     size_t count) {
  return pass_on([&] { return cuGraphAddDependencies(graph, from, to, count); });
}

#endif
}
