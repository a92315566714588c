// A code object's ELF file.
#pragma once

#include <elf.h>

#include <memory>

#include "emulator/amdgpu/object/bytes.hpp"

struct Elf;

namespace kcts::emu::amdgpu {

struct Section {
  std::string_view name;
  Elf64_Shdr header;
  Bytes contents;  // empty if it is all zeros
};

struct Symbol : Elf64_Sym {
  std::string_view name;
};

bool is_elf(Bytes bytes);
/// Throws InputError unless the bytes start like a linked code object of version 4, 5 or 6.
Elf64_Ehdr code_object_header(Bytes bytes);

/// Throws InputError if it is malformed.
class ElfFile {
 public:
  /// Copies the file, after which `bytes` may go on.
  explicit ElfFile(Bytes bytes);

  [[nodiscard]] Elf* handle() const { return elf_.get(); }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  /// Of a section that is a table of them.
  [[nodiscard]] std::vector<Symbol> symbols(size_t section) const;
  /// Each is in MessagePack. A file that was linked from several may have several.
  [[nodiscard]] std::vector<Bytes> metadata_notes() const;

 private:
  [[nodiscard]] std::string_view string_at(size_t section, size_t offset) const;

  std::vector<std::byte> file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::vector<Section> sections_;
};

}  // namespace kcts::emu::amdgpu
