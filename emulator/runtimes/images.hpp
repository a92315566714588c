// Finds the code for a chip in what a compiler has made.
#pragma once

#include <memory>

#include "arch/architectures.hpp"
#include "emulator/waves/compiled.hpp"

namespace kcts::emu {

/// `image` is PTX text, a fat binary, an AMD code object, a bundle of them, or the wrapper that a
/// compiler's host code registers. It is not needed afterwards.
/// Throws InputError if it is malformed, and NoCodeForChip.
[[gnu::visibility("default")]] std::unique_ptr<CompiledModule> load_image(const void* image,
                                                                          const Architecture& arch,
                                                                          std::string name);

/// The same for a file's contents, which are not trusted to be as long as they claim.
[[gnu::visibility("default")]] std::unique_ptr<CompiledModule> load_image_file(
    const std::string& contents, const Architecture& arch, std::string name);

/// 90 for sm_90 and sm_90a. gfx942 is 94 and gfx1100 is 110: their last digit is a stepping.
[[gnu::visibility("default")]] int chip_number(std::string_view name);

}  // namespace kcts::emu
