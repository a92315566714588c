#pragma once

#include <map>

#include "tolerances/traces/nodes.hpp"

namespace kcts::traces {

/// The nodes for some of a trace's steps, and for all that those need. They are made on first use,
/// as planning asks only for shapes.
class Graph {
 public:
  /// `shown` is by the number of a ranking step.
  Graph(std::shared_ptr<const Trace> trace, std::vector<Index> wanted, Look look, Architecture arch,
        std::map<Index, Shown> shown = {});

  /// One of the wanted steps.
  [[nodiscard]] const Node& node(Index step) const;
  [[nodiscard]] const Context& context() const { return context_; }
  /// Computes what its nodes keep, on all threads.
  void prepare() const;
  /// Whether a close look could give other intervals than a quick one.
  [[nodiscard]] bool has_sums() const;

 private:
  struct Use;
  [[nodiscard]] std::vector<Use> uses() const;
  void build() const;
  [[nodiscard]] std::unique_ptr<Node> node_for(Index number) const;

  std::shared_ptr<const Trace> trace_;
  std::vector<Index> wanted_;
  std::map<Index, Shown> shown_;
  mutable Context context_;
  mutable std::mutex mutex_;
  mutable std::atomic<bool> is_built_ = false;
  mutable std::vector<std::unique_ptr<Node>> made_;  // each after those that it reads
  mutable Nodes of_step_;
};

}  // namespace kcts::traces
