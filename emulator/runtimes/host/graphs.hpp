#pragma once

#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "emulator/runtimes/host/calls.hpp"

#pragma GCC visibility push(default)

namespace kcts::emu::host {

/// A launch, a copy or a call of the host, which holds its arguments and can be done many times.
using Work = std::function<void()>;

Work calling(void (*function)(void*), void* data);

class Graph {
 public:
  struct Node {
    Work work;
    std::vector<const void*> after;
  };

  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Node& add(Work work, std::span<const void* const> after);
  void order(const void* earlier, const void* later);
  void copy_to(Graph& empty) const;
  [[nodiscard]] std::vector<const void*> handles() const;
  /// Those that nothing comes after.
  [[nodiscard]] std::vector<const void*> leaves() const;
  [[nodiscard]] const std::deque<Node>& nodes() const { return nodes_; }

 private:
  std::deque<Node> nodes_;
};

/// A graph's work as it once was, in an order in which it can be done.
class ReadyGraph {
 public:
  /// Refuses a cycle.
  explicit ReadyGraph(const Graph& graph);

  void replace(const void* node, Work work);
  /// Takes the work of a graph of the same shape.
  void update(const Graph& graph);
  [[nodiscard]] Work work() const;

 private:
  struct Step {
    const void* node;
    size_t number;  // in its graph
    Work work;
  };

  std::vector<Step> steps_;
};

/// As both vendors give a list: its length if `to` is null, and otherwise up to `count` members.
void give_list(std::span<const void* const> all, const void** to, size_t& count);

Graph& create_graph();
Graph& graph_of(const void* handle);
Graph::Node& node_of(const void* handle);
void destroy_graph(const void* handle);

ReadyGraph& create_ready_graph(const Graph& graph);
ReadyGraph& ready_graph_of(const void* handle);
void destroy_ready_graph(const void* handle);

}  // namespace kcts::emu::host

#pragma GCC visibility pop
