#pragma once

#include "emulator/amdgpu/object/disassembly.hpp"
#include "emulator/amdgpu/object/metadata.hpp"
#include "emulator/amdgpu/spare_reads.hpp"
#include "emulator/mutants/treatment.hpp"
#include "emulator/waves/compiled.hpp"

namespace kcts::emu::amdgpu {

class Kernel;

/// A loaded code object.
class Module final : public CompiledModule {
 public:
  /// `bytes` start with a code object that `chip` can run.
  Module(Bytes bytes, const Processor& chip, Family family, std::string name);
  ~Module() override;

  [[nodiscard]] const std::string& target() const override { return target_; }
  [[nodiscard]] std::vector<std::string> kernel_names() const override;
  const CompiledKernel* find_kernel(std::string_view name) override;
  Region* find_variable(std::string_view name) override { return image_.variable(name); }

  [[nodiscard]] const Image& image() const { return image_; }
  [[nodiscard]] bool is_from_triton() const { return is_from_triton_; }
  Program& program() { return program_; }
  Dependents& dependents() { return dependents_; }
  const std::string& line_of(const std::byte* pc);
  /// Before a launch.
  void follow_experiment();

 private:
  struct Entry {
    KernelMetadata metadata;
    std::unique_ptr<Kernel> kernel;  // once it is asked for
  };

  static std::map<std::string, Entry, std::less<>> read_kernels(const ElfFile& file);
  std::string find_line(const std::byte* pc);

  std::string name_;
  std::string target_;
  ElfFile file_;
  bool is_from_triton_;
  Image image_;
  std::map<std::string, Entry, std::less<>> kernels_;
  Disassembly disassembly_;
  Program program_;
  Dependents dependents_{disassembly_};
  ExperimentWatch experiment_;
  std::map<const std::byte*, std::string> lines_;  // a warning may come in every case
};

}  // namespace kcts::emu::amdgpu
