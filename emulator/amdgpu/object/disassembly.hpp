// An image's code as text. Only what waves reach is disassembled, so an image's size costs nothing.
#pragma once

#include "emulator/amdgpu/object/image.hpp"
#include "emulator/amdgpu/object/processors.hpp"
#include "emulator/amdgpu/program.hpp"
#include "emulator/machine/debug_lines.hpp"

namespace kcts::emu::amdgpu {

class Disassembly final : public Listing {
 public:
  /// `objdump` is the path of LLVM's disassembler.
  Disassembly(const ElfFile& file, const Image& image, const Processor& chip, std::string objdump)
      : image_(image), chip_(chip), objdump_(std::move(objdump)), debug_lines_(file.handle()) {}

  /// If the disassembler fails, there is one statement, with no opcode and the reason as its text.
  std::vector<Statement> function_at(const std::byte* address) override;
  std::string name_of(std::span<const Statement> function) override;
  InstructionPlaces places_of(std::span<const Statement> function) override;
  /// As `most_useful_line`.
  std::string source_line_at(const std::byte* address);
  /// Of the instruction at this address; empty if there is none.
  std::string text_at(const std::byte* address);

 private:
  struct Line {
    const std::byte* address;
    std::string text;
  };

  const std::vector<Line>& lines_of(const CodePiece& piece);
  std::string disassemble(std::span<const CodePiece> pieces);

  const Image& image_;
  const Processor& chip_;
  std::string objdump_;
  std::map<const CodePiece*, std::vector<Line>> lines_;
  DebugLines debug_lines_;
};

}  // namespace kcts::emu::amdgpu
