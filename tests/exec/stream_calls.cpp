#include <array>

#include "calls.hpp"

namespace {

int* zeroed_pinned() {
  int* value = nullptr;
  cudaMallocHost(&value, sizeof *value);
  *value = 0;
  return value;
}

void append_nine(void* value) { *static_cast<int*>(value) = *static_cast<int*>(value) * 10 + 9; }

void captured_graph(cudaStream_t stream) {
  cudaStream_t side = nullptr;
  cudaEvent_t event = nullptr;
  cudaStreamCreate(&side);
  cudaEventCreate(&event);
  int* value = zeroed_pinned();
  cudaGraph_t graph = nullptr;
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  append(value, 1, stream);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(side, event);
  cudaStreamCaptureStatus status{};
  cudaStreamIsCapturing(side, &status);
  SHOW(status);
  append(value, 2, side);
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(stream, event);
  cudaLaunchHostFunc(stream, append_nine, value);
  SHOW(cudaStreamEndCapture(stream, &graph));
  size_t nodes = 0;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  SHOW(nodes);
  SHOW(*value);
  cudaGraphExec_t ready = nullptr;
  SHOW(cudaGraphInstantiate(&ready, graph, 0));
  SHOW(cudaGraphDestroy(graph));
  SHOW(cudaGraphLaunch(ready, stream));
  SHOW(cudaGraphLaunch(ready, stream));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(*value);
  SHOW(cudaGraphExecDestroy(ready));

  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaMemsetAsync(value, 0, 4, stream));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamSynchronize(stream));
}

/// The nodes are added against the order of their dependencies.
void built_graph(cudaStream_t stream) {
  int* result = zeroed_pinned();
  int* value = nullptr;
  cudaMalloc(&value, sizeof *value);
  cudaGraph_t graph = nullptr;
  SHOW(cudaGraphCreate(&graph, 0));
  std::array<cudaGraphNode_t, 4> nodes{};
  SHOW(cudaGraphAddMemcpyNode1D(&nodes[2], graph, nullptr, 0, result, value, 4, cudaMemcpyDefault));
  const cudaHostNodeParams host{append_nine, result};
  SHOW(cudaGraphAddHostNode(&nodes[3], graph, &nodes[2], 1, &host));
  const cudaMemsetParams fill{value, 0, 300, 4, 1, 1};
  SHOW(cudaGraphAddMemsetNode(nodes.data(), graph, nullptr, 0, &fill));
  int digit = 7;
  std::array<void*, 2> arguments = {static_cast<void*>(&value), &digit};
  const cudaKernelNodeParams kernel{
      const_cast<void*>(append_kernel()), 1, 1, 0, arguments.data(), nullptr};
  SHOW(cudaGraphAddKernelNode(&nodes[1], graph, nodes.data(), 1, &kernel));
  SHOW(cudaGraphAddDependencies(graph, &nodes[1], &nodes[2], nullptr, 1));
  digit = 8;
  cudaGraphExec_t ready = nullptr;
  SHOW(cudaGraphInstantiate(&ready, graph, 0));
  const auto run = [&] {
    cudaGraphLaunch(ready, stream);
    cudaStreamSynchronize(stream);
    return *result;
  };
  SHOW(run());
  SHOW(cudaGraphExecKernelNodeSetParams(ready, nodes[1], &kernel));
  SHOW(run());
  cudaGraphExecUpdateResultInfo update{};
  SHOW(cudaGraphExecUpdate(ready, graph, &update));
  SHOW(run());
  SHOW(cudaGraphAddDependencies(graph, &nodes[3], nodes.data(), nullptr, 1));
  SHOW(cudaGraphInstantiate(&ready, graph, 0));
}

}  // namespace

void stream_calls() {
  cudaStream_t stream = nullptr;
  SHOW(cudaStreamCreateWithFlags(&stream, 64));
  SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -99));
  int priority = 0;
  unsigned flags = 0;
  cudaStreamGetPriority(stream, &priority);
  cudaStreamGetFlags(stream, &flags);
  SHOW(priority);
  SHOW(flags);

  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  cudaEvent_t untimed = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  float milliseconds = -1;
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventElapsedTime(&milliseconds, start, end));
  SHOW(cudaEventRecord(nullptr));

  int* value = zeroed_pinned();
  SHOW(cudaEventRecord(start, stream));
  append(value, 1, stream);
  SHOW(cudaLaunchHostFunc(stream, append_nine, value));
  append(value, 2, stream);
  const auto callback = [](cudaStream_t, cudaError_t, void* data) { append_nine(data); };
  SHOW(cudaStreamAddCallback(stream, callback, value, 0));
  cudaEventRecord(untimed, stream);
  cudaEventRecord(end, stream);
  SHOW(cudaStreamWaitEvent(cudaStreamPerThread, end));
  append(value, 3, cudaStreamPerThread);
  SHOW(cudaStreamSynchronize(cudaStreamPerThread));
  SHOW(*value);
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventElapsedTime(&milliseconds, start, untimed));
  SHOW(cudaEventElapsedTime(&milliseconds, start, end));
  SHOW(milliseconds >= 0);
  SHOW(cudaEventDestroy(start));
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaStreamDestroy(nullptr));
}

void graph_calls() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  captured_graph(stream);
  built_graph(stream);
}
