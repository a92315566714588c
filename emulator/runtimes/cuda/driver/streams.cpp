// Streams, events and graphs.
#include "emulator/runtimes/host/streams.hpp"

#include <utility>

#include "emulator/runtimes/cuda/driver/driver.hpp"

using namespace kcts::emu::cuda;

extern "C" {

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return call([&] { give_handle(stream, create_stream(flags, priority)); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  return call([&] { destroy_stream(stream); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call([&] { stream_of(stream).synchronise(); });
}

CUresult cuStreamQuery(CUstream stream) { return cuStreamSynchronize(stream); }

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return call([&] { given(flags) = stream_of(stream).flags; });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return call([&] { given(priority) = stream_of(stream).priority; });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return call([&] { given(id) = stream_of(stream).id; });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return call([&] { stream_of(stream), given(device) = 0; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call([&] { stream_of(stream), cuCtxGetCurrent(&given(context)); });
}

// They are hints about caches and scheduling.
CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID, const CUstreamAttrValue*) {
  return call([&] { stream_of(stream); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return call([&] { stream_of(stream).wait_for(event_of(event)); });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return call([&] { stream_of(stream).submit(calling(function, data)); });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned) {
  return call([&] {
    expect(callback != nullptr);
    stream_of(stream).synchronise();
    callback(stream, CUDA_SUCCESS, data);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call([&] { give_handle(event, create_event((flags & CU_EVENT_DISABLE_TIMING) == 0)); });
}

CUresult cuEventDestroy_v2(CUevent event) {
  return call([&] { destroy_event(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call([&] { stream_of(stream).record(event_of(event)); });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return call([&] {
    if (flags != 0 && stream_of(stream).capture()) lack("graphs that record events");
    stream_of(stream).record(event_of(event));
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return call([&] { event_of(event); });
}

CUresult cuEventQuery(CUevent event) { return cuEventSynchronize(event); }

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return call([&] { given(milliseconds) = milliseconds_between(event_of(start), event_of(end)); });
}

CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode) {
  return call([&] {
    expect(stream != CU_STREAM_LEGACY, Error::not_while_capturing);
    stream_of(stream).begin_capture();
  });
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  return cuStreamBeginCapture_v2_ptsz(stream == nullptr ? CU_STREAM_LEGACY : stream, mode);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return call([&] { given(graph) = nullptr, give_handle(graph, stream_of(stream).end_capture()); });
}

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** after,
                                   const struct CUgraphEdgeData_st** edges, size_t* count) {
  return call([&] {
    const auto capture = stream_of(stream).capture();
    given(status) = !capture             ? CU_STREAM_CAPTURE_STATUS_NONE
                    : capture->is_spoilt ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                         : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (!capture) return;
    const std::span<const void* const> last = stream_of(stream).last_nodes();
    offer(id, capture->id);
    offer(graph, reinterpret_cast<CUgraph>(&capture->graph));
    offer(after, reinterpret_cast<const CUgraphNode*>(const_cast<void**>(last.data())));
    offer(edges, nullptr);
    offer(count, last.size());
  });
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** after, size_t* count) {
  return cuStreamGetCaptureInfo_v3(stream, status, id, graph, after, nullptr, count);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return cuStreamGetCaptureInfo_v2(stream, status, nullptr, nullptr, nullptr, nullptr);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  thread_local CUstreamCaptureMode current = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return call([&] { std::swap(given(mode), current); });
}

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  return call([&] { give_handle(graph, create_graph()); });
}

CUresult cuGraphClone(CUgraph* copy, CUgraph graph) {
  return call([&] { give_handle(copy, create_graph()), graph_of(graph).copy_to(graph_of(*copy)); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call([&] { destroy_graph(graph); });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return call([&] {
    give_list(graph_of(graph).handles(), const_cast<const void**>(reinterpret_cast<void**>(nodes)),
              given(count));
  });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                             size_t count) {
  return call([&] { give_handle(node, graph_of(graph).add([] {}, handles(after, count))); });
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                            size_t count, const CUDA_HOST_NODE_PARAMS* host) {
  return call([&] {
    const auto& [function, data] = given(host);
    give_handle(node, graph_of(graph).add(calling(function, data), handles(after, count)));
  });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                  size_t count, CUgraph child) {
  return call([&] {
    give_handle(node,
                graph_of(graph).add(ReadyGraph(graph_of(child)).work(), handles(after, count)));
  });
}

#undef cuGraphAddDependencies
CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                size_t count) {
  return call([&] {
    for (size_t i = 0; i < count; ++i)
      graph_of(graph).order(handles(from, count)[i], handles(to, count)[i]);
  });
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                   const struct CUgraphEdgeData_st*, size_t count) {
  return cuGraphAddDependencies(graph, from, to, count);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph, unsigned long long) {
  return call([&] { give_handle(ready, create_ready_graph(graph_of(graph))); });
}

CUresult cuGraphExecUpdate_v2(CUgraphExec ready, CUgraph graph,
                              CUgraphExecUpdateResultInfo* outcome) {
  return call([&] {
    given(outcome) = {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
    ready_graph_of(ready).update(graph_of(graph));
    outcome->result = CU_GRAPH_EXEC_UPDATE_SUCCESS;
  });
}

CUresult cuGraphUpload(CUgraphExec ready, CUstream) {
  return call([&] { ready_graph_of(ready); });
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
  return call([&] { stream_of(stream).submit(ready_graph_of(ready).work()); });
}

CUresult cuGraphExecDestroy(CUgraphExec ready) {
  return call([&] { destroy_ready_graph(ready); });
}
}
