#pragma once

#include "emulator/ptx/program.hpp"
#include "emulator/ptx/slots.hpp"

namespace kcts::emu::ptx {

/// Decodes a function into a routine. Each loop's steps lie together, and end in one latch, so that
/// a warp's lanes finish an iteration before any begins the next.
class RoutineBuilder {
 public:
  RoutineBuilder(Program& owner, Routine& built);
  void build();

  void append(Step step);
  /// Where a branch from the current statement to that one goes.
  const Label* label_of(size_t statement) { return label_to(graph_.node_at(statement)); }
  /// Slots that count the iterations of the loops around the current statement.
  [[nodiscard]] const std::vector<Slot>& iteration_counts() const { return counts_; }
  /// Whether this read, the current statement, steers a loop that stores nothing: one that waits.
  bool is_in_waiting_loop(const Statement& read);

  Program& program;
  Routine& routine;

 private:
  FlowGraph graph_;

 public:
  Slots slots;

 private:
  struct Labels {
    size_t entry;
    size_t latch;
  };

  template <class Action>
  void emit(Action action) {
    append(Step::of(std::move(action)));
  }
  size_t new_label();
  void place_label(size_t label) { positions_[label] = routine.steps.size(); }
  const Label* label_to(int node);
  void emit_nodes(const std::vector<int>& nodes, int depth);
  void emit_loop(int header, int depth);
  void emit_node(int node);
  void emit_statement(const Statement& statement);
  void emit_mark(const Statement& statement);
  void define(const Statement& statement);

  std::vector<Labels> labels_;     // of each node
  std::vector<size_t> positions_;  // of each label
  std::vector<Slot> counts_;
  std::map<int, std::vector<bool>> steering_;  // by the loop's header
  std::vector<bool> products_;                 // that ptxas may fuse, by register
  int node_ = 0;
  const void* pc_;
};

}  // namespace kcts::emu::ptx
