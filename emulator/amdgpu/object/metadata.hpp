// What a code object says of its kernels, besides their descriptors.
#pragma once

#include "emulator/amdgpu/object/bytes.hpp"

namespace kcts::emu::amdgpu {

struct Argument {
  std::string kind;  // such as by_value, or hidden_block_count_x
  uint32_t offset = 0;
  uint32_t bytes = 0;

  /// The runtime gives it, not the caller.
  [[nodiscard]] bool is_hidden() const { return kind.starts_with("hidden_"); }
};

struct KernelMetadata {
  std::string name;
  std::string descriptor;  // its symbol
  std::vector<Argument> arguments;
  uint32_t argument_bytes = 0;
  uint32_t most_threads = 0;
  std::vector<uint32_t> required_block;
  std::vector<std::string> formats;  // all of the code object's, if it has printf's buffer
};

/// Throws InputError if the note is malformed.
std::vector<KernelMetadata> read_metadata(Bytes note);

}  // namespace kcts::emu::amdgpu
