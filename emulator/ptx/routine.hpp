#pragma once

#include <deque>

#include "emulator/ptx/registers.hpp"
#include "emulator/ptx/step.hpp"
#include "emulator/ptx/syntax.hpp"

namespace kcts::emu::ptx {

/// A step that others jump to. It is set once all are emitted.
using Label = const Step*;

/// A function, decoded. Its steps are in an order in which lanes that have parted meet again if the
/// earliest always runs.
struct Routine {
  struct Constant {
    Slot slot;
    uint64_t bits;
    bool is_wide;
  };

  /// Leaves only the layout of its variables.
  void forget_steps() {
    steps.clear();
    labels.clear();
    constants.clear();
    slots = 0;
  }

  const Function* function = nullptr;
  uint8_t* marks = nullptr;  // as Treatment::marks
  std::vector<Step> steps;
  std::deque<Label> labels;
  Slot slots = 0;
  Slot lasting_slots = 0;  // come first, and start undefined; the rest are written before each use
  std::vector<Constant> constants;
  /// Of each variable, in a lane's frame; of a kernel's parameters, among its arguments.
  std::vector<uint32_t> offsets;
  std::vector<uint32_t> frame_variables;  // in the order of their offsets
  size_t frame_bytes = 0;
};

}  // namespace kcts::emu::ptx
