#include "emulator/amdgpu/object/elf_file.hpp"

#include <gelf.h>

namespace kcts::emu::amdgpu {
namespace {

constexpr uint8_t kHsaAbi = 64;
constexpr int kFirstVersion = 2;  // what an ABI version of 0 means
constexpr uint32_t kMetadataNote = 32;

void require_sound(bool holds) {
  if (holds) return;
  const char* why = elf_errmsg(0);
  refuse("it is damaged: {}", why == nullptr ? "a table is malformed" : why);
}

std::string machine_name(int number) {
  switch (number) {
    case EM_X86_64:
      return "x86-64";
    case EM_AARCH64:
      return "AArch64";
    case EM_CUDA:
      return "an NVIDIA GPU";
    default:
      return fmt::format("machine {}", number);
  }
}

}  // namespace

bool is_elf(Bytes bytes) { return as_text(bytes).starts_with(ELFMAG); }

Elf64_Ehdr code_object_header(Bytes bytes) {
  const auto header = read_at<Elf64_Ehdr>(bytes, 0, "its ELF header");
  require(header.e_machine == EM_AMDGPU, "it is an ELF file for {}, not for an AMD GPU",
          machine_name(header.e_machine));
  require(header.e_type != ET_REL, "it is not linked. `ld.lld -shared` links such a file");
  require(header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
              header.e_ident[EI_OSABI] == kHsaAbi && header.e_type == ET_DYN,
          "it is not a shared object for amdgcn-amd-amdhsa");
  const int version = header.e_ident[EI_ABIVERSION] + kFirstVersion;
  require(version >= 4 && version <= 6,
          "it is of version {}, and kcts reads 4, 5 and 6. Clang's -mcode-object-version sets it",
          version);
  return header;
}

ElfFile::ElfFile(Bytes bytes) : elf_(nullptr, elf_end) {
  const Elf64_Ehdr header = code_object_header(bytes);
  require(header.e_shnum > 0 && header.e_shentsize == sizeof(Elf64_Shdr),
          "it has no table of sections");
  constexpr const char* kTable = "its table of sections";
  const Bytes table = part_of(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), kTable);
  size_t end = std::max(sizeof header, header.e_shoff + table.size());
  for (size_t at = 0; at < table.size(); at += sizeof(Elf64_Shdr)) {
    const auto section = read_at<Elf64_Shdr>(table, at, kTable);
    sections_.push_back({{}, section, {}});
    if (section.sh_type == SHT_NOBITS) continue;
    const Bytes contents = part_of(bytes, section.sh_offset, section.sh_size, "a section");
    end = std::max(end, section.sh_offset + contents.size());
  }
  file_.assign(bytes.data(), bytes.data() + end);
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(reinterpret_cast<char*>(file_.data()), file_.size()));
  require_sound(elf_ != nullptr);
  for (auto& [name, section, contents] : sections_) {
    name = string_at(header.e_shstrndx, section.sh_name);
    if (section.sh_type != SHT_NOBITS)
      contents = Bytes(file_).subspan(section.sh_offset, section.sh_size);
  }
}

std::string_view ElfFile::string_at(size_t section, size_t offset) const {
  const char* text = elf_strptr(handle(), section, offset);
  require_sound(text != nullptr);
  return text;
}

std::vector<Symbol> ElfFile::symbols(size_t section) const {
  require(section < sections_.size(), "it lacks a table of symbols");
  const Section& table = sections_[section];
  std::vector<Symbol> symbols;
  for (size_t at = 0; at < table.contents.size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = read_at<Elf64_Sym>(table.contents, at, "a symbol");
    symbols.push_back({symbol, string_at(table.header.sh_link, symbol.st_name)});
  }
  return symbols;
}

std::vector<Bytes> ElfFile::metadata_notes() const {
  std::vector<Bytes> notes;
  for (size_t i = 0; i < sections_.size(); ++i) {
    if (sections_[i].header.sh_type != SHT_NOTE) continue;
    Elf_Data* data = elf_getdata(elf_getscn(handle(), i), nullptr);
    require_sound(data != nullptr);
    const Bytes all(static_cast<const std::byte*>(data->d_buf), data->d_size);
    GElf_Nhdr note;
    for (size_t at = 0, name = 0, body = 0; at < all.size();) {
      at = gelf_getnote(data, at, &note, &name, &body);
      require(at != 0, "its metadata is cut short");
      if (note.n_type == kMetadataNote && as_text(all.subspan(name)).starts_with("AMDGPU"))
        notes.push_back(all.subspan(body, note.n_descsz));
    }
  }
  return notes;
}

}  // namespace kcts::emu::amdgpu
