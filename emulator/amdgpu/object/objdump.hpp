// LLVM's disassembler, as a child process.
#pragma once

#include "emulator/amdgpu/object/bytes.hpp"

#include "emulator/amdgpu/syntax.hpp"

namespace kcts::emu::amdgpu {

/// The path of one that is new enough. Throws NoCodeForChip, which says how to install one.
const std::string& find_objdump(Family family, std::string_view chip);

struct ProgramOutput {
  std::string text;
  std::string errors;
};

/// Runs a program to its end. The process may have any threads, descriptors and signal handlers.
/// Since a handler may take the exit status, only the output tells how it went.
ProgramOutput run_program(std::vector<std::string> command, Bytes input = {});

}  // namespace kcts::emu::amdgpu
