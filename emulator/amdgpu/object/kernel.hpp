#pragma once

#include "emulator/amdgpu/object/wave_start.hpp"

namespace kcts::emu::amdgpu {

class Module;

/// A kernel of a code object. Its instructions are its module's, which all its kernels share.
class Kernel final : public WaveCode {
 public:
  /// Throws InputError if its descriptor or its metadata is malformed.
  Kernel(Module& module, const KernelMetadata& metadata);

  [[nodiscard]] const CompiledKernel& compiled() const { return compiled_; }

  [[nodiscard]] std::string line_of(const void* pc) const override;
  [[nodiscard]] const void* base() const override { return entry_; }
  void begin_launch(WaveExecutor& executor) override;
  std::unique_ptr<WaveState> make_wave(WaveExecutor& executor, ResidentBlock& block,
                                       int number) override;

 private:
  void describe();
  [[nodiscard]] const std::byte* find_entry() const;
  [[nodiscard]] uint64_t private_bytes(const CompiledLaunch& launch) const;
  [[nodiscard]] std::string mismatch(const WaveExecutor& executor) const;

  Module& module_;
  const KernelMetadata& metadata_;
  Bytes descriptor_bytes_;
  Descriptor descriptor_;
  const std::byte* entry_;
  size_t argument_bytes_;  // with the hidden ones
  CompiledKernel compiled_;
  WaveStart start_;
};

}  // namespace kcts::emu::amdgpu
