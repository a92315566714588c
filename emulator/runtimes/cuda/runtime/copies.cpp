// Copies, fills and symbols.
#include "emulator/runtimes/host/copies.hpp"

#include <cuda_runtime_api.h>

#include "emulator/runtimes/cuda/runtime/runtime.hpp"
#include "emulator/runtimes/host/modules.hpp"

using namespace kcts::emu::cuda;

namespace {

/// What is said to be on the host may be anywhere.
Work directed(Rows to, Rows from, Extent extent, cudaMemcpyKind kind) {
  expect(static_cast<unsigned>(kind) <= cudaMemcpyDefault, Error::invalid_direction);
  to.must_be_on_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  from.must_be_on_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  return copying(to, from, extent);
}

Rows rows_of(const cudaPitchedPtr& memory) {
  return {memory.ptr, false, memory.pitch, memory.ysize};
}

Extent extent_of(cudaExtent extent) { return {extent.width, extent.height, extent.depth}; }

Work copying_3d(const cudaMemcpy3DParms& c) {
  if (c.srcArray != nullptr || c.dstArray != nullptr) lack("CUDA arrays");
  return directed(rows_of(c.dstPtr).from(c.dstPos.x, c.dstPos.y, c.dstPos.z),
                  rows_of(c.srcPtr).from(c.srcPos.x, c.srcPos.y, c.srcPos.z), extent_of(c.extent),
                  c.kind);
}

Rows place_in(const void* symbol, size_t offset, cudaMemcpyKind kind, cudaMemcpyKind usual) {
  const kcts::emu::Region& variable = variable_of(symbol);
  expect(kind == usual || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
         Error::invalid_direction);
  expect(offset <= static_cast<size_t>(variable.end - variable.first));
  return {variable.first + offset};
}

Work to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
               cudaMemcpyKind kind) {
  return directed(place_in(symbol, offset, kind, cudaMemcpyHostToDevice), {from}, {bytes}, kind);
}

Work from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return directed({to}, place_in(symbol, offset, kind, cudaMemcpyDeviceToHost), {bytes}, kind);
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return call([&] { directed({to}, {from}, {bytes}, kind)(); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call([&] { stream_of(stream).submit(directed({to}, {from}, {bytes}, kind)); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int device, const void* from, int peer, size_t bytes,
                                cudaStream_t stream) {
  return call([&] {
    expect_device(device | peer);
    stream_of(stream).submit(copying({to, true}, {from, true}, {bytes}));
  });
}

cudaError_t cudaMemcpyPeer(void* to, int device, const void* from, int peer, size_t bytes) {
  return call([&] { expect_device(device | peer), copying({to, true}, {from, true}, {bytes})(); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t rows, cudaMemcpyKind kind) {
  return call(
      [&] { directed({to, false, to_pitch}, {from, false, from_pitch}, {width, rows}, kind)(); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] {
    stream_of(stream).submit(
        directed({to, false, to_pitch}, {from, false, from_pitch}, {width, rows}, kind));
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return call([&] { copying_3d(given(copy))(); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return call([&] { stream_of(stream).submit(copying_3d(given(copy))); });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return call([&] { filling({to}, value, 1, {bytes})(); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return call([&] { stream_of(stream).submit(filling({to}, value, 1, {bytes})); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t rows) {
  return call([&] { filling({to, true, pitch}, value, 1, {width, rows})(); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t rows,
                              cudaStream_t stream) {
  return call(
      [&] { stream_of(stream).submit(filling({to, true, pitch}, value, 1, {width, rows})); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return call([&] { filling(rows_of(to), value, 1, extent_of(extent))(); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return call([&] { stream_of(stream).submit(filling(rows_of(to), value, 1, extent_of(extent))); });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call([&] { given(address) = variable_of(symbol).first; });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&] { given(bytes) = variable_of(symbol).end - variable_of(symbol).first; });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return call([&] { to_symbol(symbol, from, bytes, offset, kind)(); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] { stream_of(stream).submit(to_symbol(symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return call([&] { from_symbol(to, symbol, bytes, offset, kind)(); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] { stream_of(stream).submit(from_symbol(to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* copy) {
  return call([&] {
    give_handle(node, graph_of(graph).add(copying_3d(given(copy)), handles(after, count)));
  });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count, void* to,
                                     const void* from, size_t bytes, cudaMemcpyKind kind) {
  return call([&] {
    give_handle(node,
                graph_of(graph).add(directed({to}, {from}, {bytes}, kind), handles(after, count)));
  });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* fill) {
  return pass_on([&] {
    return cuGraphAddMemsetNode(node, graph, after, count, as<CUDA_MEMSET_NODE_PARAMS>(fill),
                                nullptr);
  });
}
}
