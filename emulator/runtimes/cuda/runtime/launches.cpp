// What nvcc's host code calls, launches, and kernels' attributes.
#include <cuda_runtime_api.h>

#include "emulator/runtimes/cuda/launch_attributes.hpp"
#include "emulator/runtimes/cuda/runtime/runtime.hpp"
#include "emulator/runtimes/host/streams.hpp"

using namespace kcts::emu::cuda;

namespace {

LaunchShape shape_of(dim3 grid, dim3 block, size_t shared) {
  return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared};
}

Work launch_of(const void* kernel, const LaunchShape& shape, void** each) {
  const Function& function = function_of(kernel);
  return launching(function, shape, pack_arguments(function, each));
}

Work launch_of(const cudaKernelNodeParams* node) {
  const cudaKernelNodeParams& k = given(node);
  if (k.kernelParams == nullptr && k.extra != nullptr) lack("a kernel node's `extra`");
  return launch_of(k.func, shape_of(k.gridDim, k.blockDim, k.sharedMemBytes), k.kernelParams);
}

/// The driver knows the host's stubs too.
CUfunction handle_of(const void* kernel) {
  return static_cast<CUfunction>(const_cast<void*>(kernel));
}

CUlaunchConfig drivers(const cudaLaunchConfig_t* config) {
  const auto& [grid, block, shared, stream, attributes, count] = given(config);
  return {grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          static_cast<unsigned>(shared),
          stream,
          as<CUlaunchAttribute>(attributes),
          count};
}

/// Registration comes before `main`, and leaves no error behind.
void registering(Body body) { serve({"__cudaRegisterFatBinary", nullptr}, Needs::nothing, body); }

}  // namespace

extern "C" {

void* __cudaRegisterFatBinary(void* image) {
  void* handle = nullptr;
  registering([&] { give_handle(&handle, register_module(image)); });
  return handle;
}

void __cudaRegisterFatBinaryEnd(void*) {}

void __cudaUnregisterFatBinary(void* module) {
  registering([&] { unload_module(module); });
}

void __cudaRegisterFunction(void* module, const char* stub, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  registering([&] { module_of(module).name_function(stub, name); });
}

void __cudaRegisterVar(void* module, char* shadow, char*, const char* name, int, size_t, int, int) {
  registering([&] { module_of(module).name_variable(shadow, name); });
}

void __cudaRegisterManagedVar(void* module, void** pointer, char*, const char* name, int, size_t,
                              int, int) {
  registering([&] { module_of(module).name_managed_variable(pointer, name); });
}

char __cudaInitModule(void* module) {
  return call([&] { module_of(module).code(); }, Needs::device) == cudaSuccess ? 1 : 0;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  const Configuration next{shape_of(grid, block, shared), stream, __builtin_return_address(0)};
  return call([&] { push_configuration(next); }, Needs::nothing);
}

cudaError_t __cudaPopCallConfiguration(kcts::emu::Dim3* grid, kcts::emu::Dim3* block,
                                       size_t* shared, void** stream) {
  return call([&] { pop_configuration(*grid, *block, *shared, *stream); }, Needs::nothing);
}

cudaError_t cudaGetKernel(CUkernel* kernel, const void* stub) {
  return call([&] { give_handle(kernel, function_of(stub)); }, Needs::nothing);
}

cudaError_t __cudaGetKernel(CUkernel* kernel, const void* stub) {
  return cudaGetKernel(kernel, stub);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
  return call([&] { give_handle(function, function_of(stub)); });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** each, size_t shared,
                             cudaStream_t stream) {
  return call(
      [&] { stream_of(stream).submit(launch_of(kernel, shape_of(grid, block, shared), each)); },
      Needs::working_device, "cudaLaunchKernel", place_of_launch(__builtin_return_address(0)));
}

cudaError_t __cudaLaunchKernel(CUkernel kernel, dim3 grid, dim3 block, void** each, size_t shared,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, each, shared, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** each,
                                        size_t shared, cudaStream_t stream) {
  LaunchShape shape = shape_of(grid, block, shared);
  shape.is_cooperative = true;
  return call([&] { stream_of(stream).submit(launch_of(kernel, shape, each)); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** each) {
  return call([&] {
    const auto& [grid, block, shared, stream, attributes, count] = given(config);
    const LaunchShape shape =
        with_attributes(shape_of(grid, block, shared), as<CUlaunchAttribute>(attributes), count);
    stream_of(stream).submit(launch_of(kernel, shape, each));
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* launch) {
  return call(
      [&] { give_handle(node, graph_of(graph).add(launch_of(launch), handles(after, count))); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* launch) {
  return call([&] { node_of(node).work = launch_of(launch); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t ready, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
  return call([&] { ready_graph_of(ready).replace(node, launch_of(launch)); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* result, const void* kernel) {
  return call([&] {
    const auto get = [&](CUfunction_attribute attribute) {
      int value = 0;
      check(cuFuncGetAttribute(&value, attribute, handle_of(kernel)));
      return value;
    };
    cudaFuncAttributes& all = given(result) = {};
    all.sharedSizeBytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    all.localSizeBytes = get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    all.maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    all.numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS);
    all.ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION);
    all.binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    all.maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    all.preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    all.clusterDimMustBeSet = get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
    all.requiredClusterWidth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    all.requiredClusterHeight = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
    all.requiredClusterDepth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
    all.nonPortableClusterSizeAllowed = get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return pass_on([&] {
    return cuFuncSetAttribute(handle_of(kernel), CUfunction_attribute(attribute), value);
  });
}

cudaError_t cudaKernelSetAttributeForDevice(CUkernel kernel, cudaFuncAttribute attribute, int value,
                                            int) {
  return cudaFuncSetAttribute(kernel, attribute, value);
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return pass_on([&] { return cuFuncSetCacheConfig(handle_of(kernel), CUfunc_cache(preference)); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig) {
  return call([&] { function_of(kernel); });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return call([&] { given(name) = function_of(kernel).name.c_str(); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t shared) {
  return call([&] { given(blocks) = resident_blocks(function_of(kernel), threads, shared); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                   int threads, size_t shared,
                                                                   unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, const void* kernel,
                                                      int blocks, int threads) {
  return pass_on([&] {
    return cuOccupancyAvailableDynamicSMemPerBlock(shared, handle_of(kernel), blocks, threads);
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel,
                                                 const cudaLaunchConfig_t*) {
  return call([&] { given(blocks) = most_cluster_blocks(function_of(kernel)); });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel,
                                           const cudaLaunchConfig_t* config) {
  return pass_on([&] {
    const CUlaunchConfig same = drivers(config);
    return cuOccupancyMaxActiveClusters(clusters, handle_of(kernel), &same);
  });
}
}
