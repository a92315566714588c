#include "emulator/ptx/program.hpp"

#include <fmt/core.h>

#include "emulator/machine/wording.hpp"
#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/mutations.hpp"
#include "emulator/ptx/routine_builder.hpp"
#include "emulator/ptx/special_registers.hpp"
#include "emulator/ptx/warp.hpp"

namespace kcts::emu::ptx {
namespace {

/// As on sm_80 and later, where the system keeps the first KiB.
constexpr size_t kFirstSharedOffset = 1024;
/// Between shared variables, in all. Matrix descriptors reach only 256 KiB.
constexpr size_t kSharedGaps = 16384;
constexpr size_t kLocalGap = 64;
constexpr uint32_t kGroupScratchBytes = 288;

size_t aligned(size_t offset, size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

}  // namespace

Program::Program(Module& owner, size_t kernel_index)
    : module(owner), effects(owner.syntax().functions[kernel_index]), kernel_index_(kernel_index) {
  const Function& function = module.syntax().functions[kernel_index];
  kernel_.name = function.name;
  kernel_.title = readable_name(kernel_.name);
  kernel_.most_threads = function.most_threads;
  kernel_.required_block = function.required_block;
  kernel_.required_cluster = function.required_cluster;
  kernel_.most_cluster_blocks = function.most_cluster_blocks;
  kernel_.code = this;
  if (function.has_register_parameters)
    module.refuse_at(function.line, "a kernel's parameters must be in .param");
  find_what_it_uses();
  lay_out_shared_memory();
  for (auto& entry : routines_) lay_out_variables(entry.second);
  for (auto& entry : routines_) RoutineBuilder(*this, entry.second).build();
}

const Routine* Program::routine_of(size_t function) const {
  const auto found = routines_.find(function);
  return found == routines_.end() || function == kernel_index_ ? nullptr : &found->second;
}

void Program::find_what_it_uses() {
  const Syntax& syntax = module.syntax();
  std::vector<const Function*> unread;
  const auto add = [&](size_t index) {
    const Function& function = syntax.functions[index];
    if (!function.is_defined || (function.is_kernel && index != kernel_index_)) return;
    if (std::exchange(routines_[index].function, &function) == nullptr) unread.push_back(&function);
  };
  // A pointer may have come from any table or kernel of the module.
  auto add_callees_of_pointers = [&, is_done = false]() mutable {
    if (std::exchange(is_done, true)) return;
    for (size_t i = 0; i < syntax.functions.size(); ++i) add(i);
  };
  add(kernel_index_);
  while (!unread.empty()) {
    const Function& function = *unread.back();
    unread.pop_back();
    for (const Statement& statement : function.body) {
      const bool is_call = statement.opcode() == "call";
      for (const Operand& operand : statement.operands) {
        if (is_call && operand.form == Operand::Form::reg) add_callees_of_pointers();
        if (is_call && operand.form == Operand::Form::function) add(operand.index);
        if (operand.name == kGroupScratchRegister) {
          shared_layout.variables = {
              {"memory of tiles", kGroupScratchOffset, kGroupScratchBytes, true}};
        }
        for_each_scalar(operand, [&](const Operand& scalar) {
          if (scalar.form == Operand::Form::variable &&
              syntax.variables[scalar.index].space == Space::shared) {
            shared_offsets_[scalar.index] = 0;
          }
        });
      }
    }
  }
}

void Program::lay_out_shared_memory() {
  const std::vector<Variable>& variables = module.syntax().variables;
  const size_t gap = std::clamp<size_t>(std::bit_floor(kSharedGaps / (shared_offsets_.size() + 1)),
                                        16, kFirstSharedOffset);
  size_t end = kFirstSharedOffset;
  size_t dynamic_alignment = 16;
  for (auto& [index, offset] : shared_offsets_) {
    const Variable& variable = variables[index];
    if (variable.is_external) {
      dynamic_alignment = std::max(dynamic_alignment, variable.alignment);
      continue;
    }
    kernel_.shared_bytes = aligned(kernel_.shared_bytes, variable.alignment) + variable.bytes;
    end = aligned(end, variable.alignment);
    if (end + variable.bytes > INT32_MAX)
      module.refuse_at(variable.line, "there is more shared memory than an address can reach");
    offset = end;
    shared_layout.variables.push_back(
        {source_name(variable.name), offset, uint32_t(variable.bytes)});
    end += variable.bytes + gap;
  }
  shared_layout.dynamic_offset = aligned(end, dynamic_alignment);
  for (auto& [index, offset] : shared_offsets_) {
    if (variables[index].is_external) offset = shared_layout.dynamic_offset;
  }
}

void Program::lay_out_variables(Routine& routine) {
  const Function& function = *routine.function;
  for (size_t i = 0; i < function.variables.size(); ++i) {
    const Variable& variable = function.variables[i];
    const bool is_argument = function.is_kernel && i < function.parameters;
    size_t& end = is_argument ? kernel_.parameter_bytes : routine.frame_bytes;
    // Only what has an address can be overrun.
    if (variable.space == Space::local && end > 0) end += kLocalGap;
    const size_t offset = aligned(end, variable.alignment);
    end = offset + variable.bytes;
    if (end > (is_argument ? kMostArgumentBytes : kMostLocalBytes + kMostLocalBytes / 4)) {
      module.refuse_at(variable.line,
                       fmt::format("with '{}', a function's {} are too large", variable.name,
                                   is_argument ? "parameters" : "variables"));
    }
    routine.offsets.push_back(offset);
    if (is_argument) kernel_.parameters.push_back({offset, variable.bytes});
    if (!is_argument) routine.frame_variables.push_back(i);
    if (variable.space == Space::local) kernel_.local_bytes += variable.bytes;
  }
}

void Program::decode_for_experiment() {
  serial = next_serial();
  note_kernels(module.kernel_names());
  for (auto& [index, routine] : routines_) {
    Function& function = treated_[index] = module.syntax().functions[index];
    routine.function = &function;
    routine.forget_steps();
    routine.marks = treat(std::string(function.name), function.body, [&] {
      InstructionPlaces places;
      for (const Statement& each : function.body) places.push_back(module.places_of(each.number));
      return places;
    });
  }
  for (auto& entry : routines_) RoutineBuilder(*this, entry.second).build();
}

void Program::begin_launch(WaveExecutor& executor) {
  if (experiment_.has_changed()) decode_for_experiment();
  if (!entry().function->is_like_tritons()) return;
  executor.observers.races().leave_racing_reads_to([this](RaceCheck::RacingRead read) {
    // Triton keeps a warp's lanes together, so all have loaded before one goes on to store.
    if (read.is_in_writers_wave && read.came_first) return;
    const auto* dependents = effects.dependents_of(module.number_at(read.pc));
    if (dependents == nullptr) return read.report();
    auto& warp = static_cast<Warp&>(*running_block->waves[read.thread / kLanes]);
    warp.spare_reads.weigh(*dependents, std::move(read));
  });
}

std::unique_ptr<WaveState> Program::make_wave(WaveExecutor& executor, ResidentBlock& block,
                                              int number) {
  return std::make_unique<Warp>(*this, executor, block, number);
}

}  // namespace kcts::emu::ptx
