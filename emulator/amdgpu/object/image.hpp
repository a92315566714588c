// A code object in memory. Its parts lie as the linker put them, so the addresses that its code
// works out are the host's.
#pragma once

#include <map>

#include "emulator/amdgpu/object/elf_file.hpp"
#include "emulator/machine/memory.hpp"

namespace kcts::emu::amdgpu {

/// A function, or code between two, which may be padding or functions that have no symbols.
struct CodePiece {
  Bytes bytes;
  std::string_view name;
};

class Image {
 public:
  /// Throws InputError if the file is malformed. The file must outlive it.
  explicit Image(const ElfFile& file);

  [[nodiscard]] Bytes bytes() const { return {mapping_.get(), bytes_}; }
  /// In rising order.
  [[nodiscard]] const std::vector<CodePiece>& code() const { return code_; }
  /// These give null if there is none.
  [[nodiscard]] const CodePiece* code_at(const std::byte* address) const;
  [[nodiscard]] Region* variable(std::string_view name) const;
  /// What lies at a kernel descriptor's symbol, and after it. Empty if there is none.
  [[nodiscard]] Bytes descriptor(std::string_view name) const;

 private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte* start) const;
  };

  void map(std::span<const Section* const> sections);
  void relocate(const Section& table, const std::vector<Symbol>& symbols);
  void divide_code(const Section& section, std::span<const Symbol> symbols);
  void divide_data(const Section& section, std::span<const Symbol> symbols, bool has_all_symbols);
  Region& add_region(std::string name, uint64_t start, uint64_t end, bool read_only);
  void add_margins();
  void add_margin(const Region& region, std::byte* start, std::byte* end);

  std::unique_ptr<std::byte, Unmap> mapping_;
  size_t bytes_ = 0;
  std::vector<CodePiece> code_;
  std::vector<std::unique_ptr<Region>> regions_;  // in rising order
  std::vector<std::unique_ptr<Region>> margins_;
  std::map<std::string_view, Region*> variables_;
  std::map<std::string_view, uint64_t> descriptors_;
};

}  // namespace kcts::emu::amdgpu
