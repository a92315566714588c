#include "emulator/ptx/flow_graph.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace kcts::emu::ptx {
namespace {

std::vector<size_t> targets_of(const Statement& statement) {
  std::vector<size_t> targets;
  if (statement.opcode() != "bra" && statement.opcode() != "brx") return targets;
  for_each_scalar(statement.operands.back(),
                  [&](const Operand& target) { targets.push_back(target.value); });
  return targets;
}

bool is_store(const Statement& statement) {
  return statement.opcode() == "st" && !statement.mnemonic.starts_with("st.param") &&
         !statement.mnemonic.starts_with("st.local");
}

}  // namespace

bool names_any(const Operand& operand, const std::vector<bool>& registers) {
  bool is_named = false;
  for_each_scalar(operand, [&](const Operand& scalar) {
    is_named |= scalar.form == Operand::Form::reg && registers[scalar.index];
  });
  return is_named;
}

bool leaves(const Statement& statement) {
  const std::string_view opcode = statement.opcode();
  return opcode == "bra" || opcode == "brx" || opcode == "ret" || opcode == "exit" ||
         opcode == "trap";
}

FlowGraph::FlowGraph(const Function& function) {
  connect(function);
  const std::vector<int> order = rank_nodes();
  // Inner loops come first.
  for (size_t rank = order.size(); rank-- > 0;) gather_loop(order[rank]);
  for (size_t rank = order.size(); rank-- > 0;) {
    Node& node = nodes[order[rank]];
    for (size_t i = node.first; i < node.end; ++i) {
      node.has_barrier |= function.body[i].opcode().starts_with("bar");
      node.stores |= is_store(function.body[i]);
    }
    if (node.loop == kNone) continue;
    nodes[node.loop].has_barrier |= node.has_barrier;
    nodes[node.loop].stores |= node.stores;
  }
  for (const int node : order)
    (nodes[node].loop == kNone ? outermost : nodes[nodes[node].loop].members).push_back(node);
}

int FlowGraph::node_at(size_t statement) const {
  return static_cast<int>(std::ranges::lower_bound(nodes, statement, {}, &Node::first) -
                          nodes.begin());
}

std::vector<bool> FlowGraph::steering_registers(const Function& function, int header) const {
  std::vector<int> loop = {header};
  for (size_t i = 0; i < loop.size(); ++i)
    loop.insert(loop.end(), nodes[loop[i]].members.begin(), nodes[loop[i]].members.end());
  std::vector<bool> steers(function.registers.size());
  bool has_grown = true;
  const auto add = [&](const Operand& scalar) {
    if (scalar.form != Operand::Form::reg || steers[scalar.index]) return;
    steers[scalar.index] = true;
    has_grown = true;
  };
  while (std::exchange(has_grown, false)) {
    for (const int node : loop) {
      for (size_t at = nodes[node].end; at-- > nodes[node].first;) {
        const auto& [mnemonic, guard, operands, number, flaw] = function.body[at];
        if (guard) add(*guard);
        if (operands.empty() || !names_any(operands[0], steers)) continue;
        for (const Operand& operand : operands) for_each_scalar(operand, add);
      }
    }
  }
  return steers;
}

void FlowGraph::connect(const Function& function) {
  std::set<size_t> starts = {0, function.body.size()};
  for (size_t i = 0; i < function.body.size(); ++i) {
    if (!leaves(function.body[i])) continue;
    starts.insert(i + 1);
    for (const size_t target : targets_of(function.body[i])) starts.insert(target);
  }
  for (const size_t start : starts) {
    if (!nodes.empty()) nodes.back().end = start;
    nodes.push_back({start, start});
  }
  for (int i = 0; i + 1 < std::ssize(nodes); ++i) {
    const Statement& last = function.body[nodes[i].end - 1];
    for (const size_t target : targets_of(last)) nodes[i].successors.push_back(node_at(target));
    if (!leaves(last) || last.guard) nodes[i].successors.push_back(i + 1);
  }
}

std::vector<int> FlowGraph::rank_nodes() {
  std::vector<int> order;
  std::vector<bool> is_seen(nodes.size());
  std::vector<std::pair<int, size_t>> stack = {{0, 0}};
  is_seen[0] = true;
  while (!stack.empty()) {
    const int node = stack.back().first;
    const size_t edge = stack.back().second++;
    if (edge == nodes[node].successors.size()) {
      order.push_back(node);
      stack.pop_back();
      continue;
    }
    const int next = nodes[node].successors[edge];
    nodes[next].predecessors.push_back(node);
    if (!is_seen[next]) stack.emplace_back(next, 0);
    is_seen[next] = true;
  }
  std::ranges::reverse(order);
  for (int rank = 0; rank < std::ssize(order); ++rank) nodes[order[rank]].rank = rank;
  return order;
}

void FlowGraph::gather_loop(int header) {
  std::vector<int> unread;
  for (const int from : nodes[header].predecessors) {
    if (is_back_edge(from, header)) unread.push_back(from);
  }
  nodes[header].back_edges = static_cast<int>(unread.size());
  while (!unread.empty()) {
    int node = unread.back();
    unread.pop_back();
    while (nodes[node].loop != kNone) node = nodes[node].loop;
    if (node == header) continue;
    if (nodes[node].rank < nodes[header].rank) {
      nodes[header].has_side_entry = true;
      continue;
    }
    nodes[node].loop = header;
    nodes[header].has_side_entry |= nodes[node].has_side_entry;
    unread.insert(unread.end(), nodes[node].predecessors.begin(), nodes[node].predecessors.end());
  }
}

}  // namespace kcts::emu::ptx
