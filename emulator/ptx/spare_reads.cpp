#include "emulator/ptx/spare_reads.hpp"

#include <algorithm>
#include <utility>

#include "emulator/ptx/flow_graph.hpp"

namespace kcts::emu::ptx {
namespace {

/// How a loaded value has reached a register. A later way includes the earlier ones.
enum class Reach : uint8_t { not_at_all, across_lanes, in_its_lane };

bool is_among(const Statement& statement, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::find(opcodes, statement.opcode()) != opcodes.end();
}

bool is_branch(const Statement& statement) {
  return is_among(statement, {"bra", "brx", "ret", "exit"});
}

bool is_effect(const Statement& statement) {
  if (is_among(statement, {"atom", "call", "mbarrier", "trap"})) return true;
  return !statement.operands.empty() && statement.operands[0].form == Operand::Form::address;
}

bool mixes_lanes(const Statement& statement) {
  return statement.opcode().starts_with("bar") ||
         is_among(statement,
                  {"shfl", "vote", "match", "redux", "mma", "wmma", "wgmma", "movmatrix"});
}

Reach reach_of(const Statement& statement, const std::vector<Reach>& registers) {
  Reach most = Reach::not_at_all;
  const auto note = [&](const Operand& scalar) {
    if (scalar.form == Operand::Form::reg) most = std::max(most, registers[scalar.index]);
  };
  if (statement.guard) note(*statement.guard);
  for (const Operand& operand : statement.operands) for_each_scalar(operand, note);
  return most;
}

/// The nodes that can follow `start`, nearest first, without passing `avoided`.
std::vector<int> nodes_after(const FlowGraph& graph, int start, int avoided) {
  std::vector<bool> is_found(graph.nodes.size());
  std::vector<int> found;
  const auto leave = [&](int node) {
    for (const int next : graph.nodes[node].successors) {
      if (next == avoided || is_found[next]) continue;
      is_found[next] = true;
      found.push_back(next);
    }
  };
  leave(start);
  for (size_t left = 0; left < found.size();) leave(found[left++]);
  return found;
}

/// The nodes that lie between the branch at the end of this one and the place where its ways meet.
std::vector<int> nodes_steered_by(const Function& kernel, const FlowGraph& graph, int branch) {
  const auto can_end = [&](int node) {
    const FlowGraph::Node& block = graph.nodes[node];
    return block.successors.empty() || is_among(kernel.body[block.end - 1], {"ret", "exit"});
  };
  std::vector<int> all = nodes_after(graph, branch, FlowGraph::kNone);
  if (can_end(branch)) return all;
  for (const int meeting : all) {
    std::vector<int> before = nodes_after(graph, branch, meeting);
    if (std::ranges::none_of(before, can_end)) return before;
  }
  return all;
}

/// For each statement. Compilers write most registers only once, so their order is ignored.
std::vector<Reach> follow(const Function& kernel, const Statement& load) {
  const FlowGraph graph(kernel);
  std::vector<Reach> registers(kernel.registers.size());
  std::vector<Reach> statements(kernel.body.size());
  std::vector<Reach> steering(graph.nodes.size());
  bool has_grown = false;
  const auto raise = [&](Reach& known, Reach reach) {
    if (known >= reach) return false;
    known = reach;
    return has_grown = true;
  };
  const auto write = [&](const Statement& statement, Reach reach) {
    if (statement.operands.empty() || statement.operands[0].form == Operand::Form::address) return;
    for_each_scalar(statement.operands[0], [&](const Operand& scalar) {
      if (scalar.form == Operand::Form::reg) raise(registers[scalar.index], reach);
    });
  };
  write(load, Reach::in_its_lane);
  while (std::exchange(has_grown, false)) {
    for (int node = 0; node < std::ssize(graph.nodes); ++node) {
      for (size_t i = graph.nodes[node].first; i < graph.nodes[node].end; ++i) {
        const Statement& statement = kernel.body[i];
        const Reach reach = std::max(steering[node], reach_of(statement, registers));
        if (!raise(statements[i], reach)) continue;
        write(statement, mixes_lanes(statement) ? Reach::across_lanes : reach);
        if (!is_branch(statement)) continue;
        for (const int steered : nodes_steered_by(kernel, graph, node))
          raise(steering[steered], reach);
      }
    }
  }
  return statements;
}

}  // namespace

Effects::Effects(const Function& kernel) : kernel_(kernel) {
  if (!kernel.is_like_tritons()) return;
  for (const Statement& statement : kernel.body) {
    if (is_effect(statement)) numbers_.push_back(statement.number);
  }
}

std::optional<size_t> Effects::index_of(const Statement& statement) const {
  const auto found = std::ranges::lower_bound(numbers_, statement.number);
  if (found == numbers_.end() || *found != statement.number) return std::nullopt;
  return found - numbers_.begin();
}

const std::vector<Effects::Dependent>* Effects::dependents_of(size_t number) {
  const auto load = std::ranges::lower_bound(kernel_.body, number, {}, &Statement::number);
  if (load == kernel_.body.end() || load->number != number || load->opcode() != "ld")
    return nullptr;
  const auto [entry, is_new] = dependents_.try_emplace(number);
  if (!is_new) return &entry->second;

  const std::vector<Reach> reaches = follow(kernel_, *load);
  for (size_t i = 0; i < reaches.size(); ++i) {
    const std::optional<size_t> effect = index_of(kernel_.body[i]);
    if (effect && reaches[i] != Reach::not_at_all)
      entry->second.push_back({*effect, reaches[i] == Reach::across_lanes});
  }
  return &entry->second;
}

void SpareReads::begin(const Effects& effects) {
  lanes_at_effect_.assign(effects.count(), 0);
  doubts_.clear();
}

void SpareReads::weigh(const std::vector<Effects::Dependent>& dependents,
                       RaceCheck::RacingRead read) {
  const std::tuple key(read.pc, read.thread, read.is_in_writers_wave);
  Doubt doubt{&dependents, std::move(read)};
  if (counts(doubt)) return doubt.read.report();
  doubts_.try_emplace(key, std::move(doubt));
}

void SpareReads::report_what_counts() {
  const auto found =
      std::ranges::find_if(doubts_, [&](const auto& entry) { return counts(entry.second); });
  if (found == doubts_.end()) return;
  found->second.read.report();
  doubts_.clear();
}

// Shuffles leave out the spare lanes of a warp that also holds the elements themselves.
bool SpareReads::counts(const Doubt& doubt) const {
  const Mask own = Mask{1} << doubt.read.thread % kLanes;
  const Mask reached_by_shuffles = doubt.read.is_in_writers_wave ? 0 : kWholeWarp;
  return std::ranges::any_of(*doubt.dependents, [&](const Effects::Dependent& each) {
    return (lanes_at_effect_[each.effect] & (each.is_across_lanes ? reached_by_shuffles : own)) !=
           0;
  });
}

}  // namespace kcts::emu::ptx
