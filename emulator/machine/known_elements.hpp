// The host's view of memory that a sample of blocks has written. An element is known if it has the
// value that it would have had all blocks run.
#pragma once

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

/// The bytes from a tensor's first element to the end of its last. Offsets are in bytes, from
/// `first`.
struct TensorBytes {
  Region& region;
  std::byte* first;
  int64_t bytes;
  int64_t element_bytes;
};

/// Gives the offsets of known elements, as many as there is room for, from all over the tensor.
size_t find_known(const TensorBytes& tensor, std::span<int64_t> offsets);

/// Reads elements without backing any page. Clears `are_known` for those that are not.
void read_elements(const TensorBytes& tensor, std::span<const int64_t> offsets, std::byte* to,
                   bool* are_known);

/// Leaves these as the tensor's only known elements.
void write_only_known(const TensorBytes& tensor, std::span<const int64_t> offsets,
                      const std::byte* from);

}  // namespace kcts::emu
