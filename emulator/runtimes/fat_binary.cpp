#include "emulator/runtimes/fat_binary.hpp"

#include <lz4.h>
#include <zstd.h>

#include <cstring>

#include "support/error.hpp"

namespace kcts::emu {
namespace {

struct Header {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t body_bytes;
};

struct EntryHeader {
  static constexpr uint16_t kPtx = 1;
  static constexpr uint64_t kLz4 = 0x2000;
  static constexpr uint64_t kZstd = 0x8000;
  static constexpr uint64_t kOneChip = 0x100000;
  static constexpr uint64_t kOneFamily = 0x200000;

  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t body_bytes;
  uint32_t packed_bytes;
  uint32_t options_offset;
  uint32_t code_version;
  uint32_t number;
  uint64_t name_place;
  uint64_t flags;
  uint64_t reserved;
  uint64_t unpacked_bytes;
};

void require_sound(bool holds, const char* otherwise) {
  require(holds, "the fat binary is damaged: {}", otherwise);
}

/// Takes a header and the body that it describes from the front of `bytes`.
template <class Head>
std::pair<Head, std::span<const std::byte>> take_part(std::span<const std::byte>& bytes) {
  Head head{};
  require_sound(bytes.size() >= sizeof head, "a header is cut short");
  std::memcpy(&head, bytes.data(), sizeof head);
  require_sound(head.header_bytes >= sizeof head && head.header_bytes <= bytes.size() &&
                    head.body_bytes <= bytes.size() - head.header_bytes,
                "a part does not fit in it");
  const auto body = bytes.subspan(head.header_bytes, head.body_bytes);
  bytes = bytes.subspan(head.header_bytes + head.body_bytes);
  return {head, body};
}

}  // namespace

std::string FatEntry::name() const {
  return fmt::format("{}_{}{}", is_ptx ? "compute" : "sm", number,
                     reach == Reach::no_other ? "a"
                     : reach == Reach::family ? "f"
                                              : "");
}

bool FatEntry::runs_on(int chip) const {
  if (reach == Reach::no_other) return chip == number;
  return chip >= number && (reach == Reach::later_chips || chip / 10 == number / 10);
}

std::string FatEntry::text() const {
  const auto* from = reinterpret_cast<const char*>(packed.data());
  if (packing == Packing::none) return {from, strnlen(from, packed.size())};
  constexpr uint64_t kMostBytes = 1 << 30;
  constexpr uint64_t kBestRatio = 1 << 12;
  require_sound(packed.size() <= kMostBytes &&
                    unpacked_bytes <= std::min(kMostBytes, packed.size() * kBestRatio),
                "its PTX claims an absurd size");
  std::string text(unpacked_bytes, '\0');
  const size_t made =
      packing == Packing::zstd
          ? ZSTD_decompress(text.data(), text.size(), from, packed.size())
          : static_cast<size_t>(LZ4_decompress_safe(
                from, text.data(), static_cast<int>(packed.size()), static_cast<int>(text.size())));
  require_sound(made == text.size(), "its PTX cannot be decompressed");
  text.resize(std::strlen(text.c_str()));
  return text;
}

std::span<const std::byte> fat_binary_at(const void* start) {
  // It may be text, and shorter than a header.
  if (std::strncmp(static_cast<const char*>(start), kFatBinaryMagic, sizeof(Header::magic)) != 0)
    return {};
  Header header{};
  std::memcpy(&header, start, sizeof header);
  require_sound(header.body_bytes <= UINT32_MAX, "it claims an absurd size");
  return {static_cast<const std::byte*>(start),
          std::max(sizeof header, header.header_bytes + header.body_bytes)};
}

std::vector<FatEntry> read_fat_binary(std::span<const std::byte> bytes) {
  std::span<const std::byte> rest = take_part<Header>(bytes).second;
  std::vector<FatEntry> entries;
  while (!rest.empty()) {
    const auto [head, body] = take_part<EntryHeader>(rest);
    const auto has = [flags = head.flags](uint64_t flag) { return (flags & flag) != 0; };
    using enum FatEntry::Packing;
    using enum FatEntry::Reach;
    const FatEntry::Packing packing = has(EntryHeader::kZstd)  ? zstd
                                      : has(EntryHeader::kLz4) ? lz4
                                                               : none;
    require_sound(packing == none || head.packed_bytes <= body.size(), "its code is cut short");
    require_sound(head.number < 10000, "it names no architecture");
    entries.push_back({head.kind == EntryHeader::kPtx, static_cast<int>(head.number),
                       has(EntryHeader::kOneChip)     ? no_other
                       : has(EntryHeader::kOneFamily) ? family
                                                      : later_chips,
                       packing, packing == none ? body : body.first(head.packed_bytes),
                       head.unpacked_bytes});
  }
  return entries;
}

}  // namespace kcts::emu
