#include "emulator/runtimes/host/graphs.hpp"

#include <algorithm>
#include <set>

#include "emulator/runtimes/host/handles.hpp"

namespace kcts::emu::host {
namespace {

/// The graph of every node. Never destroyed, as graphs are not.
std::map<const void*, const Graph*>& owners() {
  static auto& all = *new std::map<const void*, const Graph*>();
  return all;
}

void expect_in(const Graph& graph, const void* node) {
  expect(owners().contains(node) && owners().at(node) == &graph);
}

}  // namespace

Work calling(void (*function)(void*), void* data) {
  expect(function != nullptr);
  return [=] { function(data); };
}

Graph::~Graph() {
  for (const Node& node : nodes_) owners().erase(&node);
}

Graph::Node& Graph::add(Work work, std::span<const void* const> after) {
  for (const void* node : after) expect_in(*this, node);
  nodes_.push_back({std::move(work), {after.begin(), after.end()}});
  owners()[&nodes_.back()] = this;
  return nodes_.back();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes a node
void Graph::order(const void* earlier, const void* later) {
  expect_in(*this, earlier);
  expect_in(*this, later);
  node_of(later).after.push_back(earlier);
}

void Graph::copy_to(Graph& empty) const {
  std::map<const void*, const void*> copies;
  for (const Node& node : nodes_) copies[&node] = &empty.add(node.work, {});
  for (const Node& node : nodes_) {
    for (const void* earlier : node.after) empty.order(copies[earlier], copies[&node]);
  }
}

std::vector<const void*> Graph::handles() const {
  std::vector<const void*> all;
  for (const Node& node : nodes_) all.push_back(&node);
  return all;
}

std::vector<const void*> Graph::leaves() const {
  std::set<const void*> found;
  for (const Node& node : nodes_) found.insert(&node);
  for (const Node& node : nodes_) {
    for (const void* earlier : node.after) found.erase(earlier);
  }
  return {found.begin(), found.end()};
}

ReadyGraph::ReadyGraph(const Graph& graph) {
  std::set<const void*> placed;
  const auto is_placed = [&](const void* node) { return placed.contains(node); };
  while (steps_.size() < graph.nodes().size()) {
    const size_t before = steps_.size();
    for (size_t number = 0; number < graph.nodes().size(); ++number) {
      const Graph::Node& node = graph.nodes()[number];
      if (std::all_of(node.after.begin(), node.after.end(), is_placed) &&
          placed.insert(&node).second)
        steps_.push_back({&node, number, node.work});
    }
    expect(steps_.size() > before);
  }
}

void ReadyGraph::replace(const void* node, Work work) {
  const auto step =
      std::find_if(steps_.begin(), steps_.end(), [&](const Step& s) { return s.node == node; });
  expect(step != steps_.end());
  step->work = std::move(work);
}

void ReadyGraph::update(const Graph& graph) {
  const ReadyGraph fresh(graph);
  expect(std::equal(steps_.begin(), steps_.end(), fresh.steps_.begin(), fresh.steps_.end(),
                    [](const Step& a, const Step& b) { return a.number == b.number; }),
         Error::graph_update_failure);
  for (size_t i = 0; i < steps_.size(); ++i) steps_[i].work = fresh.steps_[i].work;
}

Work ReadyGraph::work() const {
  return [steps = steps_] {
    for (const Step& step : steps) {
      if (fault() == Error::none) step.work();
    }
  };
}

void give_list(std::span<const void* const> all, const void** to, size_t& count) {
  for (size_t i = 0; to != nullptr && i < count; ++i) to[i] = i < all.size() ? all[i] : nullptr;
  if (to == nullptr || count > all.size()) count = all.size();
}

Graph& create_graph() { return Handles<Graph>::add(new Graph()); }

Graph& graph_of(const void* handle) { return Handles<Graph>::at(handle, Error::invalid_value); }

Graph::Node& node_of(const void* handle) {
  expect(owners().contains(handle));
  return *static_cast<Graph::Node*>(const_cast<void*>(handle));
}

void destroy_graph(const void* handle) { Handles<Graph>::erase(handle, Error::invalid_value); }

ReadyGraph& create_ready_graph(const Graph& graph) {
  return Handles<ReadyGraph>::add(new ReadyGraph(graph));
}

ReadyGraph& ready_graph_of(const void* handle) {
  return Handles<ReadyGraph>::at(handle, Error::invalid_value);
}

void destroy_ready_graph(const void* handle) {
  Handles<ReadyGraph>::erase(handle, Error::invalid_value);
}

}  // namespace kcts::emu::host
