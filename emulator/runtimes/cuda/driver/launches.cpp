// Launches, kernels in graphs, and occupancy.
#include "arch/architectures.hpp"
#include "emulator/runtimes/cuda/driver/driver.hpp"
#include "emulator/runtimes/cuda/launch_attributes.hpp"
#include "emulator/runtimes/host/streams.hpp"

using namespace kcts::emu::cuda;

namespace kcts::emu::cuda {
namespace {

/// `extra` is a list of keys and values.
std::vector<std::byte> packed_in(const Function& function, void** extra) {
  const std::byte* first = nullptr;
  const size_t* bytes = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) first = static_cast<const std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = static_cast<const size_t*>(extra[1]);
  }
  expect(given(bytes) <= function.kernel().parameter_bytes, Error::out_of_resources);
  expect(first != nullptr || *bytes == 0);
  return {first, first + *bytes};
}

Work launch_of(const void* handle, const LaunchShape& shape, void** each, void** extra) {
  const Function& function = function_of(handle);
  const bool is_packed = extra != nullptr && *extra != CU_LAUNCH_PARAM_END;
  expect(each == nullptr || !is_packed);
  return launching(function, shape,
                   is_packed ? packed_in(function, extra) : pack_arguments(function, each));
}

template <class Config>
LaunchShape shape_of(const Config& c) {
  return {{c.gridDimX, c.gridDimY, c.gridDimZ},
          {c.blockDimX, c.blockDimY, c.blockDimZ},
          c.sharedMemBytes};
}

Work launch_of(const CUDA_KERNEL_NODE_PARAMS* node) {
  const void* function = given(node).func;
  return launch_of(function == nullptr ? node->kern : function, shape_of(*node), node->kernelParams,
                   node->extra);
}

}  // namespace
}  // namespace kcts::emu::cuda

extern "C" {

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned x, unsigned y, unsigned z, unsigned shared, CUstream stream,
                        void** each, void** extra) {
  const LaunchShape shape{{grid_x, grid_y, grid_z}, {x, y, z}, shared};
  return call([&] { stream_of(stream).submit(launch_of(function, shape, each, extra)); });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned x, unsigned y, unsigned z,
                                   unsigned shared, CUstream stream, void** each) {
  const LaunchShape shape{{grid_x, grid_y, grid_z}, {x, y, z}, shared, std::nullopt, true};
  return call([&] { stream_of(stream).submit(launch_of(function, shape, each, nullptr)); });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** each,
                          void** extra) {
  return call([&] {
    const CUlaunchConfig& c = given(config);
    const LaunchShape shape = with_attributes(shape_of(c), c.attrs, c.numAttrs);
    stream_of(c.hStream).submit(launch_of(function, shape, each, extra));
  });
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS* launch) {
  return call(
      [&] { give_handle(node, graph_of(graph).add(launch_of(launch), handles(after, count))); });
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* launch) {
  return call([&] { node_of(node).work = launch_of(launch); });
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec ready, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* launch) {
  return call([&] { ready_graph_of(ready).replace(node, launch_of(launch)); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared) {
  return call([&] { given(blocks) = resident_blocks(function_of(function), threads, shared); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int threads, size_t shared,
                                                              unsigned) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction handle,
                                          CUoccupancyB2DSize shared_for, size_t shared, int limit) {
  return call([&] {
    const Function& function = function_of(handle);
    const auto wave = static_cast<int>(architecture().wave);
    const auto most = std::min<int>(most_threads(function), limit > 0 ? limit : INT32_MAX);
    given(grid) = given(block) = 0;
    for (int threads = most; threads > 0; threads = (threads - 1) / wave * wave) {
      const int blocks =
          multiprocessors() *
          resident_blocks(function, threads, shared_for == nullptr ? shared : shared_for(threads));
      if (blocks * threads > *grid * *block) *grid = blocks, *block = threads;
    }
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction function,
                                                   CUoccupancyB2DSize shared_for, size_t shared,
                                                   int limit, unsigned) {
  return cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_for, shared, limit);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* shared, CUfunction handle, int blocks,
                                                 int threads) {
  return call([&] {
    const Function& function = function_of(handle);
    expect(blocks > 0 && resident_blocks(function, threads, 0) >= blocks);
    given(shared) = most_dynamic_shared(function);
    while (resident_blocks(function, threads, *shared) < blocks) --*shared;
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function,
                                            const CUlaunchConfig*) {
  return call([&] { given(blocks) = most_cluster_blocks(function_of(function)); });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction handle,
                                      const CUlaunchConfig* config) {
  return call([&] {
    const Function& function = function_of(handle);
    const CUlaunchConfig& c = given(config);
    const LaunchShape shape = with_attributes(shape_of(c), c.attrs, c.numAttrs);
    const auto [x, y, z] = cluster_of(function, shape);
    expect(x * y * z > 0 && x * y * z <= most_cluster_blocks(function), Error::invalid_cluster);
    const int each =
        resident_blocks(function, c.blockDimX * c.blockDimY * c.blockDimZ, shape.shared_bytes);
    // A cluster runs even if it has more blocks than the few multiprocessors hold.
    given(clusters) = std::max<int>(std::min(each, 1), each * multiprocessors() / (x * y * z));
  });
}
}
