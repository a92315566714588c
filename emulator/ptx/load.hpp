#pragma once

#include <memory>

#include "emulator/waves/compiled.hpp"

namespace kcts::emu::ptx {

/// Throws InputError, with `name` and the line, if the text is malformed.
[[gnu::visibility("default")]] std::unique_ptr<CompiledModule> load(std::string text,
                                                                    std::string name);

}  // namespace kcts::emu::ptx
