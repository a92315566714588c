// A function's basic blocks and loops.
#pragma once

#include "emulator/ptx/syntax.hpp"

namespace kcts::emu::ptx {

struct FlowGraph {
  static constexpr int kNone = -1;

  struct Node {
    size_t first;  // statement
    size_t end;
    std::vector<int> successors = {};
    std::vector<int> predecessors = {};  // that can be reached
    int rank = kNone;                    // in reverse postorder; none if it cannot be reached
    int loop = kNone;                    // the header of the innermost other loop that it is in

    // For a loop's header.
    int back_edges = 0;
    bool has_side_entry = false;
    bool has_barrier = false;
    bool stores = false;
    std::vector<int> members = {};  // other nodes and the headers of inner loops, by rank
  };

  explicit FlowGraph(const Function& function);

  [[nodiscard]] int node_at(size_t statement) const;
  [[nodiscard]] bool is_back_edge(int from, int to) const {
    return nodes[to].rank <= nodes[from].rank;
  }
  /// The header of the innermost loop that holds this node, which may be itself.
  [[nodiscard]] int loop_of(int node) const {
    return nodes[node].back_edges > 0 ? node : nodes[node].loop;
  }

  /// For each register: whether its value can reach a guard within this loop.
  [[nodiscard]] std::vector<bool> steering_registers(const Function& function, int header) const;

  std::vector<Node> nodes;     // the last is empty, and ends the function
  std::vector<int> outermost;  // as a header's `members`

 private:
  void connect(const Function& function);
  std::vector<int> rank_nodes();
  void gather_loop(int header);
};

bool names_any(const Operand& operand, const std::vector<bool>& registers);

/// Whether the next statement cannot follow this one, unless its guard is false.
bool leaves(const Statement& statement);

}  // namespace kcts::emu::ptx
