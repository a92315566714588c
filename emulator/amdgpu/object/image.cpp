#include "emulator/amdgpu/object/image.hpp"

#include <sys/mman.h>

#include <numeric>
#include <utility>

#include "emulator/machine/wording.hpp"
#include "support/text.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr uint64_t kMostImageBytes = uint64_t{1} << 38;
constexpr uint64_t kMarginBytes = 1 << 20;
constexpr uint64_t kWordBytes = 4;

enum Relocation : uint8_t {
  none = 0,
  low_word = 1,
  high_word = 2,
  address = 3,
  word = 6,
  from_base = 13,
};

uint64_t end_of(const Section& section) { return section.header.sh_addr + section.header.sh_size; }

/// Those that are in memory, in rising order.
std::vector<const Section*> loaded_sections(const ElfFile& file) {
  std::map<uint64_t, const Section*> by_address;
  for (const Section& section : file.sections()) {
    const Elf64_Shdr& header = section.header;
    if ((header.sh_flags & SHF_ALLOC) == 0 || header.sh_size == 0) continue;
    require(header.sh_addr < kMostImageBytes && header.sh_size < kMostImageBytes,
            "its section {} claims an absurd size or address", excerpt(section.name));
    require(by_address.emplace(header.sh_addr, &section).second, "its sections overlap");
  }
  std::vector<const Section*> sections;
  for (const auto& [start, section] : by_address) {
    require(sections.empty() || end_of(*sections.back()) <= start, "its sections overlap");
    sections.push_back(section);
  }
  require(!sections.empty(), "it has nothing to load: it is cut short or damaged");
  return sections;
}

/// Functions and variables, by their sections, in rising order. Of two at one address, the larger
/// comes first.
std::map<size_t, std::vector<Symbol>> defined_symbols(const ElfFile& file) {
  const std::vector<Section>& sections = file.sections();
  std::multimap<std::pair<uint64_t, uint64_t>, Symbol> sorted;
  for (size_t i = 0; i < sections.size(); ++i) {
    if (sections[i].header.sh_type != SHT_SYMTAB && sections[i].header.sh_type != SHT_DYNSYM)
      continue;
    for (const Symbol& symbol : file.symbols(i)) {
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if ((type != STT_FUNC && type != STT_OBJECT) || symbol.st_shndx == SHN_UNDEF ||
          symbol.st_shndx >= sections.size()) {
        continue;
      }
      const Section& section = sections[symbol.st_shndx];
      require(symbol.st_value >= section.header.sh_addr && symbol.st_value <= end_of(section) &&
                  symbol.st_size <= end_of(section) - symbol.st_value,
              "its symbol {} lies outside its section", excerpt(symbol.name));
      sorted.emplace(std::pair(symbol.st_value, ~symbol.st_size), symbol);
    }
  }
  std::map<size_t, std::vector<Symbol>> symbols;
  for (const auto& entry : sorted) symbols[entry.second.st_shndx].push_back(entry.second);
  return symbols;
}

/// The loader alone writes tables of addresses.
bool is_read_only(const Section& section) {
  return (section.header.sh_flags & SHF_WRITE) == 0 || section.name == ".got" ||
         section.name.starts_with(".data.rel.ro");
}

}  // namespace

void Image::Unmap::operator()(std::byte* start) const { munmap(start - kMarginBytes, bytes); }

Image::Image(const ElfFile& file) {
  const std::vector<const Section*> sections = loaded_sections(file);
  map(sections);
  std::map<size_t, std::vector<Symbol>> symbols = defined_symbols(file);
  bool has_all_symbols = false;
  for (const Section& section : file.sections())
    has_all_symbols |= section.header.sh_type == SHT_SYMTAB;
  for (const Section* section : sections) {
    const Elf64_Shdr& header = section->header;
    const std::vector<Symbol>& own = symbols[section - file.sections().data()];
    if (header.sh_type == SHT_RELA) relocate(*section, file.symbols(header.sh_link));
    if ((header.sh_type != SHT_PROGBITS && header.sh_type != SHT_NOBITS) ||
        section->name == ".relro_padding") {
      continue;
    }
    if ((header.sh_flags & SHF_EXECINSTR) != 0) {
      divide_code(*section, own);
    } else {
      divide_data(*section, own, has_all_symbols);
    }
  }
  add_margins();
  // Code reaches a __managed__ variable through a pointer, which the runtime sets.
  for (const auto& [name, pointer] : variables_) {
    const Region* managed = variable(std::string(name) + ".managed");
    if (managed != nullptr && pointer->holds(pointer->first, sizeof(void*)))
      std::memcpy(pointer->first, static_cast<const void*>(&managed->first), sizeof(void*));
  }
}

void Image::map(std::span<const Section* const> sections) {
  bytes_ = end_of(*sections.back());
  const size_t mapped_bytes = bytes_ + 2 * kMarginBytes;
  void* mapping = mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(mapping != MAP_FAILED, "there is no room for its {} bytes", bytes_);
  mapping_ = {static_cast<std::byte*>(mapping) + kMarginBytes, Unmap{mapped_bytes}};
  for (const Section* section : sections)
    std::ranges::copy(section->contents, mapping_.get() + section->header.sh_addr);
}

void Image::relocate(const Section& table, const std::vector<Symbol>& symbols) {
  const auto base = reinterpret_cast<uintptr_t>(mapping_.get());
  for (size_t at = 0; at < table.contents.size(); at += sizeof(Elf64_Rela)) {
    const auto [offset, info, addend] = read_at<Elf64_Rela>(table.contents, at, "a relocation");
    const uint32_t type = ELF64_R_TYPE(info);
    if (type == none) continue;
    require(type <= address || type == word || type == from_base,
            "it has a relocation of type {}, which no loader applies", type);
    uint64_t value = base;
    if (type != from_base) {
      require(ELF64_R_SYM(info) < symbols.size(), "a relocation names no symbol");
      const Symbol& symbol = symbols[ELF64_R_SYM(info)];
      const bool is_defined = symbol.st_shndx != SHN_UNDEF;
      require(is_defined || symbol.name.empty() || ELF64_ST_BIND(symbol.st_info) == STB_WEAK,
              "it uses {}, and does not define it",
              excerpt(readable_name(std::string(symbol.name))));
      value = symbol.st_value + (is_defined && symbol.st_shndx != SHN_ABS ? base : 0);
    }
    value = (value + addend) >> (type == high_word ? 32 : 0);
    const size_t count = type == address || type == from_base ? sizeof value : kWordBytes;
    part_of(bytes(), offset, count, "a relocated address");
    std::memcpy(mapping_.get() + offset, &value, count);
  }
}

void Image::divide_code(const Section& section, std::span<const Symbol> symbols) {
  uint64_t at = section.header.sh_addr;
  require(at % kWordBytes == 0 && !section.contents.empty(), "its code is misaligned or missing");
  add_region("the module's code", at, end_of(section), true);
  std::string_view name;
  const auto end_piece = [&](uint64_t end) {
    end -= end % kWordBytes;
    if (end <= at) return;
    code_.push_back({bytes().subspan(at, end - at), std::exchange(name, {})});
    at = end;
  };
  for (const Symbol& symbol : symbols) {
    if (symbol.st_value < at) continue;
    end_piece(symbol.st_value);
    name = symbol.name;
    end_piece(symbol.st_value + symbol.st_size);
  }
  end_piece(end_of(section));
}

void Image::divide_data(const Section& section, std::span<const Symbol> symbols,
                        bool has_all_symbols) {
  const bool read_only = is_read_only(section);
  uint64_t at = section.header.sh_addr;
  // Strings and compilers' own tables have no symbols, but variables have them until stripped.
  const auto end_gap = [&](uint64_t end) {
    const bool is_padding = !read_only && has_all_symbols && at > section.header.sh_addr &&
                            end < end_of(section) && end - at < section.header.sh_addralign;
    if (end > at && !is_padding)
      add_region(read_only ? "the module's constants" : "the module's data", at, end, read_only);
  };
  Region* last = nullptr;
  for (const Symbol& symbol : symbols) {
    if (symbol.name.ends_with(".kd")) descriptors_[symbol.name] = symbol.st_value;
    if (symbol.name.ends_with(".kd") || symbol.st_size == 0) continue;
    if (symbol.st_value >= at) {
      end_gap(symbol.st_value);
      at = symbol.st_value + symbol.st_size;
      // Clang marks each file with a byte that nothing uses.
      if (symbol.name.starts_with("__hip_cuid_")) continue;
      last = &add_region(source_name(symbol.name), symbol.st_value, at, read_only);
    }
    if (last != nullptr && last->first == mapping_.get() + symbol.st_value)
      variables_[symbol.name] = last;
  }
  end_gap(end_of(section));
}

Region& Image::add_region(std::string name, uint64_t start, uint64_t end, bool read_only) {
  Region& region = *regions_.emplace_back(
      std::make_unique<Region>(mapping_.get() + start, end - start, Region::Space::global));
  region.name = std::move(name);
  region.read_only = read_only;
  region.is_variable = true;
  return region;
}

// Each region has the nearer half of the space between it and the next.
void Image::add_margins() {
  std::byte* claimed = mapping_.get() - kMarginBytes;
  for (size_t i = 0; i < regions_.size(); ++i) {
    const Region& region = *regions_[i];
    add_margin(region, claimed, region.first);
    claimed = i + 1 == regions_.size() ? mapping_.get() + bytes_ + kMarginBytes
                                       : std::midpoint(regions_[i + 1]->first, region.end);
    add_margin(region, region.end, claimed);
  }
}

/// It has the region's name and bounds, so that an access to it is an overrun of the region.
void Image::add_margin(const Region& region, std::byte* start, std::byte* end) {
  if (start == end) return;
  Region& margin =
      *margins_.emplace_back(std::make_unique<Region>(start, end - start, Region::Space::global));
  margin.name = region.name;
  margin.first = region.first;
  margin.end = region.end;
  margin.is_variable = true;
}

const CodePiece* Image::code_at(const std::byte* address) const {
  const auto found = std::ranges::upper_bound(code_, address, {}, [](const CodePiece& piece) {
    return piece.bytes.data() + piece.bytes.size();
  });
  return found != code_.end() && found->bytes.data() <= address ? &*found : nullptr;
}

Region* Image::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : found->second;
}

Bytes Image::descriptor(std::string_view name) const {
  const auto found = descriptors_.find(name);
  return found == descriptors_.end() ? Bytes() : bytes().subspan(found->second);
}

}  // namespace kcts::emu::amdgpu
