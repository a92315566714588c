// Compiled device code, as runtimes and devices see it, whichever instruction set it is in.
#pragma once

#include <kcts/emu/core.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

class WaveCode;

/// An image is sound, but has nothing that the emulator can run as this chip.
struct [[gnu::visibility("default")]] NoCodeForChip : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct CompiledKernel {
  struct Parameter {
    size_t offset;
    size_t bytes;
  };

  std::string name;                   // as the linker spells it
  std::string title;                  // as findings do
  std::vector<Parameter> parameters;  // those that the caller gives
  size_t parameter_bytes = 0;
  size_t shared_bytes = 0;  // static
  size_t local_bytes = 0;
  int registers = 0;         // of each thread; 0 if the code does not say
  int64_t most_threads = 0;  // 0 if it states no bound
  std::optional<Dim3> required_block;
  std::optional<Dim3> required_cluster;
  int64_t most_cluster_blocks = 0;  // 0 if it states no bound
  WaveCode* code = nullptr;
};

/// What it returns lives as long as it does. Use it only under the host lock.
class CompiledModule {
 public:
  virtual ~CompiledModule() = default;

  /// The architecture that it was compiled for, such as sm_90a.
  [[nodiscard]] virtual const std::string& target() const = 0;
  [[nodiscard]] virtual std::vector<std::string> kernel_names() const = 0;
  /// Null if there is none. Throws InputError if its code is malformed.
  virtual const CompiledKernel* find_kernel(std::string_view name) = 0;
  /// A variable in global or constant memory, which the host may read and write. Null if none.
  virtual Region* find_variable(std::string_view name) = 0;
};

struct CompiledLaunch {
  const CompiledKernel* kernel;
  Site site;  // of the host's call
  Dim3 grid;
  Dim3 block;
  std::optional<Dim3> cluster;
  size_t shared_bytes;                   // dynamic
  std::span<const std::byte> arguments;  // at the offsets of the kernel's parameters
  /// Otherwise Machine::shared_opt_ins, at `kernel`, says how much shared memory it may have.
  bool opted_in = false;
  /// For a cooperative launch: where its grid's barrier keeps its count. 64 zeroed bytes do.
  const void* grid_workspace = nullptr;
  /// Of each thread, for AMD's kernels whose stack has no known bound; 0 for the default.
  size_t stack_bytes = 0;
};

}  // namespace kcts::emu
