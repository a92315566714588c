#include "emulator/ptx/routine_builder.hpp"

#include <algorithm>

#include "emulator/ptx/decoder.hpp"
#include "emulator/ptx/fusion.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr int kDeepestLoop = 256;

}  // namespace

RoutineBuilder::RoutineBuilder(Program& owner, Routine& built)
    : program(owner),
      routine(built),
      graph_(*built.function),
      slots(built, graph_),
      products_(fusable_products(*built.function)),
      pc_(&owner.module.syntax().lines.back()) {}

void RoutineBuilder::build() {
  for (size_t i = 0; i < graph_.nodes.size(); ++i) labels_.push_back({new_label(), new_label()});
  if (!routine.function->body.empty()) pc_ = program.module.pc_of(routine.function->body[0]);
  emit_nodes(graph_.outermost, 0);
  for (size_t i = 0; i < positions_.size(); ++i) routine.labels[i] = &routine.steps[positions_[i]];
}

void RoutineBuilder::append(Step step) {
  step.pc = pc_;
  routine.steps.push_back(std::move(step));
}

size_t RoutineBuilder::new_label() {
  routine.labels.emplace_back();
  positions_.push_back(0);
  return positions_.size() - 1;
}

const Label* RoutineBuilder::label_to(int node) {
  const auto [entry, latch] = labels_[node];
  return &routine.labels[graph_.is_back_edge(node_, node) ? latch : entry];
}

bool RoutineBuilder::is_in_waiting_loop(const Statement& read) {
  const int loop = graph_.loop_of(node_);
  if (loop == FlowGraph::kNone || graph_.nodes[loop].stores) return false;
  const auto [entry, is_new] = steering_.try_emplace(loop);
  if (is_new) entry->second = graph_.steering_registers(*routine.function, loop);
  return names_any(read.operands[0], entry->second);
}

void RoutineBuilder::emit_nodes(const std::vector<int>& nodes, int depth) {
  if (depth > kDeepestLoop)
    program.module.refuse_at(routine.function->line, "loops are nested too deeply");
  for (const int node : nodes) {
    place_label(labels_[node].entry);
    graph_.nodes[node].back_edges > 0 ? emit_loop(node, depth) : emit_node(node);
  }
}

void RoutineBuilder::emit_loop(int header, int depth) {
  const FlowGraph::Node& loop = graph_.nodes[header];
  // With several ways back, it may be two loops of the source that the compiler has merged.
  const bool is_counted = loop.has_barrier && loop.back_edges == 1 && !loop.has_side_entry;
  const auto count = [&](uint32_t kept, uint32_t added) {
    emit([=, slot = counts_.back()](Warp& warp) {
      uint32_t* counts = warp.lanes(slot);
      for_each_lane(warp.active, [&](int lane) { counts[lane] = counts[lane] * kept + added; });
    });
  };
  if (is_counted) {
    counts_.push_back(slots.fresh(1));
    count(0, 0);
  }
  const size_t top = new_label();
  place_label(top);
  emit_node(header);
  emit_nodes(loop.members, depth + 1);
  place_label(labels_[header].latch);
  if (is_counted) {
    count(1, 1);
    counts_.pop_back();
  }
  emit([to = &routine.labels[top]](Warp& warp) { warp.paths.repeat(*to); });
}

void RoutineBuilder::emit_node(int node) {
  node_ = node;
  const std::vector<Statement>& body = routine.function->body;
  const FlowGraph::Node& block = graph_.nodes[node];
  if (block.first == block.end) return emit([](Warp& warp) { warp.paths.leave(); });
  if (std::ranges::any_of(std::span(body).subspan(block.first, block.end - block.first),
                          [&](const Statement& sum) { return may_be_fused(sum, products_); }))
    emit([](Warp& warp) { warp.machine.used_approximation = true; });
  for (size_t i = block.first; i < block.end; ++i) emit_statement(body[i]);
  const Statement& last = body[block.end - 1];
  if (!leaves(last) || (last.guard && last.opcode() != "bra"))
    emit([to = label_to(node + 1)](Warp& warp) { warp.paths.jump(*to); });
}

void RoutineBuilder::emit_statement(const Statement& statement) {
  pc_ = program.module.pc_of(statement);
  slots.end_statement();
  if (!statement.guard) return define(statement);

  Decoder decoder(*this, statement);
  const Operand& guard = *statement.guard;
  if (!decoder.is_predicate(guard)) decoder.malformed("its guard must be a predicate");
  const Slot predicate = slots.of_register(guard.index);
  const auto passing = [predicate, is_negated = guard.is_negated](Warp& warp) {
    warp.require_defined(predicate, "decides a branch");
    return warp.where(predicate) ^ (is_negated ? warp.active : 0);
  };
  if (leaves(statement)) emit_mark(statement);  // a branch runs even if it is not taken
  if (statement.opcode() == "bra") {
    return emit([passing, to = label_of(decoder.immediate(0)), next = label_to(node_ + 1)](
                    Warp& warp) { warp.paths.branch(passing(warp), *to, *next); });
  }
  const size_t after = new_label();
  emit([passing, to = &routine.labels[after]](Warp& warp) {
    warp.paths.skip(warp.active & ~passing(warp), *to);
  });
  define(statement);
  emit([to = &routine.labels[after]](Warp& warp) { warp.paths.jump(*to); });
  place_label(after);
}

void RoutineBuilder::emit_mark(const Statement& statement) {
  if (routine.marks == nullptr) return;
  emit([mark = &routine.marks[&statement - routine.function->body.data()]](Warp&) { *mark = 1; });
}

void RoutineBuilder::define(const Statement& statement) {
  if (statement.mnemonic.empty()) return;
  emit_mark(statement);
  if (const std::optional<size_t> effect = program.effects.index_of(statement))
    emit([index = *effect](Warp& warp) { warp.spare_reads.note_effect(index, warp.active); });
  const size_t first = routine.steps.size();
  const auto forget_steps = [&] {
    while (routine.steps.size() > first) routine.steps.pop_back();
  };
  try {
    for (const Definition definition : definitions_of(statement.opcode())) {
      Decoder decoder(*this, statement);
      if (definition(decoder)) return decoder.finish();
      forget_steps();
    }
    Decoder(*this, statement).not_modelled();
  } catch (const NotModelled& refusal) {
    forget_steps();
    emit([what = refusal.what](Warp& warp) { warp.not_modelled(what); });
  }
}

}  // namespace kcts::emu::ptx
