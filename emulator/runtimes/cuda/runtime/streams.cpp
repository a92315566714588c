// Streams, events and graphs.
#include <cuda_runtime_api.h>

#include "emulator/runtimes/cuda/runtime/runtime.hpp"

using namespace kcts::emu::cuda;

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return pass_on([&] { return cuStreamCreate(stream, 0); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return pass_on([&] { return cuStreamCreate(stream, flags); });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return pass_on([&] { return cuStreamCreateWithPriority(stream, flags, priority); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return pass_on([&] { return cuStreamDestroy(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return pass_on([&] { return cuStreamSynchronize(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return pass_on([&] { return cuStreamQuery(stream); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return pass_on([&] { return cuStreamGetFlags(stream, flags); });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return pass_on([&] { return cuStreamGetPriority(stream, priority); });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return pass_on([&] { return cuStreamGetId(stream, id); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t, int* device) {
  return pass_on([&] { return cuCtxGetDevice(device); });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  return pass_on([&] {
    return cuStreamSetAttribute(stream, CUstreamAttrID(attribute), as<CUstreamAttrValue>(value));
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return pass_on([&] { return cuStreamWaitEvent(stream, event, flags); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return pass_on([&] { return cuLaunchHostFunc(stream, function, data); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned) {
  return call([&] {
    expect(callback != nullptr);
    check(cuStreamSynchronize(stream));
    callback(stream, cudaSuccess, data);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return pass_on([&] { return cuEventCreate(event, 0); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return pass_on([&] { return cuEventCreate(event, flags); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return pass_on([&] { return cuEventDestroy(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return pass_on([&] { return cuEventRecord(event, stream); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return pass_on([&] { return cuEventRecordWithFlags(event, stream, flags); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return pass_on([&] { return cuEventSynchronize(event); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return pass_on([&] { return cuEventQuery(event); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return pass_on([&] { return cuEventElapsedTime(milliseconds, start, end); });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return pass_on([&] { return cuStreamBeginCapture(stream, CUstreamCaptureMode(mode)); });
}

cudaError_t cudaStreamBeginCapture_ptsz(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return cudaStreamBeginCapture(stream == nullptr ? cudaStreamPerThread : stream, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return pass_on([&] { return cuStreamEndCapture(stream, graph); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return pass_on([&] { return cuStreamIsCapturing(stream, as<CUstreamCaptureStatus>(status)); });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return pass_on([&] { return cuThreadExchangeStreamCaptureMode(as<CUstreamCaptureMode>(mode)); });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return pass_on([&] { return cuGraphCreate(graph, flags); });
}

cudaError_t cudaGraphClone(cudaGraph_t* copy, cudaGraph_t graph) {
  return pass_on([&] { return cuGraphClone(copy, graph); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return pass_on([&] { return cuGraphDestroy(graph); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return pass_on([&] { return cuGraphGetNodes(graph, nodes, count); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, size_t count) {
  return pass_on([&] { return cuGraphAddEmptyNode(node, graph, after, count); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                 const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* host) {
  return pass_on([&] {
    return cuGraphAddHostNode(node, graph, after, count, as<CUDA_HOST_NODE_PARAMS>(host));
  });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, size_t count,
                                       cudaGraph_t child) {
  return pass_on([&] { return cuGraphAddChildGraphNode(node, graph, after, count, child); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph,
                                 unsigned long long flags) {
  return pass_on([&] { return cuGraphInstantiateWithFlags(ready, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* ready, cudaGraph_t graph,
                                          unsigned long long flags) {
  return pass_on([&] { return cuGraphInstantiateWithFlags(ready, graph, flags); });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t ready, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* outcome) {
  return pass_on(
      [&] { return cuGraphExecUpdate(ready, graph, as<CUgraphExecUpdateResultInfo>(outcome)); });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t ready, cudaStream_t stream) {
  return pass_on([&] { return cuGraphUpload(ready, stream); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) {
  return pass_on([&] { return cuGraphLaunch(ready, stream); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) {
  return pass_on([&] { return cuGraphExecDestroy(ready); });
}
}
