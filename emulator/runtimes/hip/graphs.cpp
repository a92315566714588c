// Graphs, their nodes, and changes to them.
#include "emulator/runtimes/hip/work.hpp"
#include "emulator/runtimes/host/memory.hpp"

using namespace kcts::emu::hip;

namespace {

using Nodes = const void* const*;

/// hipKernelNodeParams.
struct KernelNode {
  kcts::emu::Dim3 block;
  void** extra;
  const void* kernel;
  kcts::emu::Dim3 grid;
  void** each;
  unsigned shared_bytes;

  [[nodiscard]] Work work() const {
    return launch_of(kernel, {grid, block, shared_bytes}, each, extra);
  }
};

/// hipMemsetParams.
struct FillNode {
  void* to;
  unsigned value_bytes;
  size_t rows;
  size_t pitch;
  unsigned value;
  size_t width;

  [[nodiscard]] Work work() const {
    return filling({to, true, pitch}, value, value_bytes, {width * value_bytes, rows});
  }
};

/// hipHostNodeParams.
struct HostNode {
  void (*function)(void*);
  void* data;

  [[nodiscard]] Work work() const { return calling(function, data); }
};

/// hipMemAllocNodeParams.
struct AllocationNode {
  std::array<uint64_t, 13> pool_and_rights;
  size_t bytes;
  void* address;
};

void add(void** node, void* graph, Nodes after, size_t count, Work work) {
  expect(node != nullptr);
  give_handle(node, graph_of(graph).add(std::move(work), handles(after, count)));
}

Work recording(void* event) {
  event_of(event);
  return [=] { stream_of(nullptr).record(event_of(event)); };
}

}  // namespace

extern "C" {

Status hipGraphCreate(void** graph, unsigned flags) {
  return call([&] { expect(flags == 0), give_handle(graph, create_graph()); });
}

Status hipGraphClone(void** copy, void* graph) {
  return call([&] { give_handle(copy, create_graph()), graph_of(graph).copy_to(graph_of(*copy)); });
}

Status hipGraphDestroy(void* graph) {
  return call([&] { destroy_graph(graph); });
}

Status hipGraphGetNodes(void* graph, const void** nodes, size_t* count) {
  return call([&] { give_list(graph_of(graph).handles(), nodes, given(count)); });
}

Status hipGraphGetRootNodes(void* graph, const void** nodes, size_t* count) {
  return call([&] {
    std::vector<const void*> roots = graph_of(graph).handles();
    std::erase_if(roots, [](const void* node) { return !node_of(node).after.empty(); });
    give_list(roots, nodes, given(count));
  });
}

Status hipGraphNodeGetDependencies(void* node, const void** nodes, size_t* count) {
  return call([&] { give_list(node_of(node).after, nodes, given(count)); });
}

Status hipGraphAddDependencies(void* graph, Nodes from, Nodes to, size_t count) {
  return call([&] {
    for (size_t i = 0; i < count; ++i)
      graph_of(graph).order(handles(from, count)[i], handles(to, count)[i]);
  });
}

Status hipGraphAddEmptyNode(void** node, void* graph, Nodes after, size_t count) {
  return call([&] { add(node, graph, after, count, [] {}); });
}

Status hipGraphAddChildGraphNode(void** node, void* graph, Nodes after, size_t count, void* child) {
  return call([&] { add(node, graph, after, count, ReadyGraph(graph_of(child)).work()); });
}

Status hipGraphAddEventRecordNode(void** node, void* graph, Nodes after, size_t count,
                                  void* event) {
  return call([&] { add(node, graph, after, count, recording(event)); });
}

// Whatever the event stands for is done by then.
Status hipGraphAddEventWaitNode(void** node, void* graph, Nodes after, size_t count, void* event) {
  return call([&] { event_of(event), add(node, graph, after, count, [] {}); });
}

Status hipGraphAddMemAllocNode(void** node, void* graph, Nodes after, size_t count,
                               AllocationNode* allocation) {
  return call([&] {
    void* address = reserve_for_graph(given(allocation).bytes);
    allocation->address = address;
    add(node, graph, after, count, [=] { allocate_reserved(address); });
  });
}

Status hipGraphAddMemFreeNode(void** node, void* graph, Nodes after, size_t count, void* address) {
  return call(
      [&] { add(node, graph, after, count, [=] { release(MemoryKind::device, address); }); });
}

Status hipGraphAddKernelNode(void** node, void* graph, Nodes after, size_t count,
                             const KernelNode* launch) {
  return call([&] { add(node, graph, after, count, given(launch).work()); });
}

Status hipGraphKernelNodeSetParams(void* node, const KernelNode* launch) {
  return call([&] { node_of(node).work = given(launch).work(); });
}

Status hipGraphExecKernelNodeSetParams(void* ready, void* node, const KernelNode* launch) {
  return call([&] { ready_graph_of(ready).replace(node, given(launch).work()); });
}

Status hipGraphAddMemsetNode(void** node, void* graph, Nodes after, size_t count,
                             const FillNode* fill) {
  return call([&] { add(node, graph, after, count, given(fill).work()); });
}

Status hipGraphMemsetNodeSetParams(void* node, const FillNode* fill) {
  return call([&] { node_of(node).work = given(fill).work(); });
}

Status hipGraphExecMemsetNodeSetParams(void* ready, void* node, const FillNode* fill) {
  return call([&] { ready_graph_of(ready).replace(node, given(fill).work()); });
}

Status hipGraphAddHostNode(void** node, void* graph, Nodes after, size_t count,
                           const HostNode* host) {
  return call([&] { add(node, graph, after, count, given(host).work()); });
}

Status hipGraphHostNodeSetParams(void* node, const HostNode* host) {
  return call([&] { node_of(node).work = given(host).work(); });
}

Status hipGraphExecHostNodeSetParams(void* ready, void* node, const HostNode* host) {
  return call([&] { ready_graph_of(ready).replace(node, given(host).work()); });
}

Status hipGraphAddMemcpyNode(void** node, void* graph, Nodes after, size_t count,
                             const Copy3D* copy) {
  return call([&] { add(node, graph, after, count, copying_3d(given(copy))); });
}

Status hipGraphMemcpyNodeSetParams(void* node, const Copy3D* copy) {
  return call([&] { node_of(node).work = copying_3d(given(copy)); });
}

Status hipGraphExecMemcpyNodeSetParams(void* ready, void* node, const Copy3D* copy) {
  return call([&] { ready_graph_of(ready).replace(node, copying_3d(given(copy))); });
}

Status hipGraphAddMemcpyNode1D(void** node, void* graph, Nodes after, size_t count, void* to,
                               const void* from, size_t bytes, int direction) {
  return call([&] { add(node, graph, after, count, directed({to}, {from}, {bytes}, direction)); });
}

Status hipGraphMemcpyNodeSetParams1D(void* node, void* to, const void* from, size_t bytes,
                                     int direction) {
  return call([&] { node_of(node).work = directed({to}, {from}, {bytes}, direction); });
}

Status hipGraphExecMemcpyNodeSetParams1D(void* ready, void* node, void* to, const void* from,
                                         size_t bytes, int direction) {
  return call(
      [&] { ready_graph_of(ready).replace(node, directed({to}, {from}, {bytes}, direction)); });
}

Status hipGraphAddMemcpyNodeToSymbol(void** node, void* graph, Nodes after, size_t count,
                                     const void* symbol, const void* from, size_t bytes,
                                     size_t offset, int direction) {
  return call(
      [&] { add(node, graph, after, count, to_symbol(symbol, from, bytes, offset, direction)); });
}

Status hipGraphAddMemcpyNodeFromSymbol(void** node, void* graph, Nodes after, size_t count,
                                       void* to, const void* symbol, size_t bytes, size_t offset,
                                       int direction) {
  return call(
      [&] { add(node, graph, after, count, from_symbol(to, symbol, bytes, offset, direction)); });
}

// What may follow is a log for errors, or flags that are hints.
Status hipGraphInstantiate(void** ready, void* graph) {
  return call([&] { give_handle(ready, create_ready_graph(graph_of(graph))); });
}

Status hipGraphExecUpdate(void* ready, void* graph, void** culprit, int* outcome) {
  constexpr int kShapeChanged = 2;
  return call([&] {
    offer(culprit, nullptr);
    given(outcome) = kShapeChanged;
    ready_graph_of(ready).update(graph_of(graph));
    *outcome = 0;
  });
}

Status hipGraphUpload(void* ready) {
  return call([&] { ready_graph_of(ready); });
}

Status hipGraphLaunch(void* ready, void* stream) {
  return call([&] { stream_of(stream).submit(ready_graph_of(ready).work()); });
}

Status hipGraphExecDestroy(void* ready) {
  return call([&] { destroy_ready_graph(ready); });
}
}
