// Gives a function's registers their slots. Compilers name thousands, most of which live for a few
// statements. Those share slots, so that a warp's stay in the processor's cache.
#pragma once

#include "emulator/ptx/flow_graph.hpp"
#include "emulator/ptx/routine.hpp"

namespace kcts::emu::ptx {

class Slots {
 public:
  Slots(Routine& routine, const FlowGraph& graph);

  [[nodiscard]] Slot of_register(uint32_t index) const { return registers_[index].slot; }
  [[nodiscard]] bool is_named_twice(uint32_t index) const { return registers_[index].uses > 1; }
  [[nodiscard]] static Slot carry() { return 0; }
  Slot constant(uint64_t bits, bool is_wide);
  Slot scratch(bool is_wide);
  void end_statement() { scratch_used_ = {}; }
  Slot fresh(Slot units);

 private:
  struct Register {
    Slot slot = 0;
    uint32_t uses = 0;
    size_t first = 0;  // statement
    size_t last = 0;
    bool is_brief = false;  // written, and then read within the same basic block
  };

  void find_lives(const FlowGraph& graph);
  void share_brief_slots();

  Routine& routine_;
  std::vector<Register> registers_;
  std::map<std::pair<uint64_t, bool>, Slot> constants_;
  // By width. The lanes of a narrow and a wide value lie differently, so the two never share.
  std::array<std::vector<Slot>, 2> scratch_;
  std::array<size_t, 2> scratch_used_{};
};

}  // namespace kcts::emu::ptx
