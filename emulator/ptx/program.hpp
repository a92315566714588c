#pragma once

#include "emulator/mutants/treatment.hpp"
#include "emulator/ptx/module.hpp"
#include "emulator/ptx/routine.hpp"
#include "emulator/ptx/spare_reads.hpp"
#include "emulator/waves/code.hpp"

namespace kcts::emu::ptx {

/// A kernel and the functions that it may call, decoded for its own layout of shared memory.
class Program final : public WaveCode {
 public:
  Program(Module& owner, size_t kernel_index);

  [[nodiscard]] const CompiledKernel& kernel() const { return kernel_; }
  [[nodiscard]] const Routine& entry() const { return routines_.at(kernel_index_); }
  /// Null for a function that the module does not define.
  [[nodiscard]] const Routine* routine_of(size_t function) const;
  [[nodiscard]] uint32_t shared_offset(size_t variable) const {
    return shared_offsets_.at(variable);
  }

  [[nodiscard]] std::string line_of(const void* pc) const override { return module.line_of(pc); }
  [[nodiscard]] const void* base() const override { return entry().steps[0].pc; }
  void begin_launch(WaveExecutor& executor) override;
  std::unique_ptr<WaveState> make_wave(WaveExecutor& executor, ResidentBlock& block,
                                       int number) override;

  Module& module;
  Effects effects;
  ResidentBlock* running_block = nullptr;

 private:
  void find_what_it_uses();
  void lay_out_shared_memory();
  void lay_out_variables(Routine& routine);
  void decode_for_experiment();

  size_t kernel_index_;
  CompiledKernel kernel_;
  std::map<size_t, Routine> routines_;
  std::map<size_t, uint32_t> shared_offsets_;
  ExperimentWatch experiment_;
  std::map<size_t, Function> treated_;  // copies, which an experiment may have changed
};

}  // namespace kcts::emu::ptx
