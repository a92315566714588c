// Clang's offload bundles, which hold a code object for each chip.
#pragma once

#include "emulator/amdgpu/object/bytes.hpp"

namespace kcts::emu::amdgpu {

struct BundleEntry {
  std::string target;  // such as gfx942:xnack-
  Bytes code;
};

// These may be given bytes that go on past the bundle's end. They throw InputError.

bool is_bundle(Bytes bytes);
/// Leaves out the host's entry.
std::vector<BundleEntry> read_bundle(Bytes bytes);

bool is_compressed_bundle(Bytes bytes);
std::vector<std::byte> decompress_bundle(Bytes bytes);

}  // namespace kcts::emu::amdgpu
