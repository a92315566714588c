// Copies and fills, at once, in a stream, or as the nodes of a graph.
#include "emulator/runtimes/host/copies.hpp"

#include "emulator/runtimes/cuda/driver/driver.hpp"

using namespace kcts::emu::cuda;

namespace {

Rows device(CUdeviceptr address) { return {pointer(address), true}; }

Rows side(CUmemorytype type, const void* on_host, CUdeviceptr on_device, size_t pitch,
          size_t rows) {
  if (type == CU_MEMORYTYPE_ARRAY) lack("CUDA arrays");
  return {type == CU_MEMORYTYPE_HOST ? on_host : pointer(on_device), type == CU_MEMORYTYPE_DEVICE,
          pitch, rows};
}

Work copying_3d(const CUDA_MEMCPY3D& c) {
  return copying(side(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstPitch, c.dstHeight)
                     .from(c.dstXInBytes, c.dstY, c.dstZ),
                 side(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcPitch, c.srcHeight)
                     .from(c.srcXInBytes, c.srcY, c.srcZ),
                 {c.WidthInBytes, c.Height, c.Depth});
}

Work copying_2d(const CUDA_MEMCPY2D& c) {
  return copying(
      side(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstPitch, 0).from(c.dstXInBytes, c.dstY, 0),
      side(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcPitch, 0).from(c.srcXInBytes, c.srcY, 0),
      {c.WidthInBytes, c.Height});
}

template <class Value>
Work setting(CUdeviceptr to, Value value, size_t count, size_t pitch = 0, size_t rows = 1) {
  return filling({pointer(to), true, pitch}, value, sizeof value, {count * sizeof value, rows});
}

}  // namespace

extern "C" {

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return call([&] { copying({pointer(to)}, {pointer(from)}, {bytes})(); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return call([&] { stream_of(stream).submit(copying({pointer(to)}, {pointer(from)}, {bytes})); });
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t bytes) {
  return call([&] { copying(device(to), {from}, {bytes})(); });
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return call([&] { stream_of(stream).submit(copying(device(to), {from}, {bytes})); });
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t bytes) {
  return call([&] { copying({to}, device(from), {bytes})(); });
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return call([&] { stream_of(stream).submit(copying({to}, device(from), {bytes})); });
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return call([&] { copying(device(to), device(from), {bytes})(); });
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return call([&] { stream_of(stream).submit(copying(device(to), device(from), {bytes})); });
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* copy) {
  return call([&] { copying_2d(given(copy))(); });
}

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* copy) { return cuMemcpy2D_v2(copy); }

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return call([&] { stream_of(stream).submit(copying_2d(given(copy))); });
}

CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D* copy) {
  return call([&] { copying_3d(given(copy))(); });
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return call([&] { stream_of(stream).submit(copying_3d(given(copy))); });
}

CUresult cuMemsetD8_v2(CUdeviceptr to, uint8_t value, size_t count) {
  return call([&] { setting(to, value, count)(); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, uint8_t value, size_t count, CUstream stream) {
  return call([&] { stream_of(stream).submit(setting(to, value, count)); });
}

CUresult cuMemsetD2D8_v2(CUdeviceptr to, size_t pitch, uint8_t value, size_t count, size_t rows) {
  return call([&] { setting(to, value, count, pitch, rows)(); });
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, uint8_t value, size_t count, size_t rows,
                           CUstream stream) {
  return call([&] { stream_of(stream).submit(setting(to, value, count, pitch, rows)); });
}

CUresult cuMemsetD16_v2(CUdeviceptr to, uint16_t value, size_t count) {
  return call([&] { setting(to, value, count)(); });
}

CUresult cuMemsetD16Async(CUdeviceptr to, uint16_t value, size_t count, CUstream stream) {
  return call([&] { stream_of(stream).submit(setting(to, value, count)); });
}

CUresult cuMemsetD2D16_v2(CUdeviceptr to, size_t pitch, uint16_t value, size_t count, size_t rows) {
  return call([&] { setting(to, value, count, pitch, rows)(); });
}

CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, uint16_t value, size_t count, size_t rows,
                            CUstream stream) {
  return call([&] { stream_of(stream).submit(setting(to, value, count, pitch, rows)); });
}

CUresult cuMemsetD32_v2(CUdeviceptr to, uint32_t value, size_t count) {
  return call([&] { setting(to, value, count)(); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, uint32_t value, size_t count, CUstream stream) {
  return call([&] { stream_of(stream).submit(setting(to, value, count)); });
}

CUresult cuMemsetD2D32_v2(CUdeviceptr to, size_t pitch, uint32_t value, size_t count, size_t rows) {
  return call([&] { setting(to, value, count, pitch, rows)(); });
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, uint32_t value, size_t count, size_t rows,
                            CUstream stream) {
  return call([&] { stream_of(stream).submit(setting(to, value, count, pitch, rows)); });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_MEMCPY3D* copy, CUcontext) {
  return call([&] {
    give_handle(node, graph_of(graph).add(copying_3d(given(copy)), handles(after, count)));
  });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext) {
  return call([&] {
    const auto& [to, pitch, value, value_bytes, width, rows] = given(fill);
    const Work work =
        filling({pointer(to), true, pitch}, value, value_bytes, {width * value_bytes, rows});
    give_handle(node, graph_of(graph).add(work, handles(after, count)));
  });
}
}
