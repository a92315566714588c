#include "emulator/amdgpu/object/bundles.hpp"

#include <zlib.h>
#include <zstd.h>

namespace kcts::emu::amdgpu {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";

/// An entry is named like hipv4-amdgcn-amd-amdhsa--gfx942:xnack-.
std::string target_in(std::string_view name) {
  if (name.find("spirv") != std::string_view::npos) return "SPIR-V";
  const size_t start = name.find("gfx");
  return std::string(start == std::string_view::npos ? name : name.substr(start));
}

}  // namespace

bool is_bundle(Bytes bytes) { return as_text(bytes).starts_with(kBundleMagic); }

std::vector<BundleEntry> read_bundle(Bytes bytes) {
  struct Header {
    uint64_t offset;
    uint64_t bytes;
    uint64_t name_bytes;
  };
  constexpr const char* kList = "its list of code objects";
  constexpr uint64_t kLongestName = 1024;
  std::vector<BundleEntry> entries;
  uint64_t at = kBundleMagic.size() + sizeof(uint64_t);
  for (auto left = read_at<uint64_t>(bytes, kBundleMagic.size(), kList); left > 0; --left) {
    const auto header = read_at<Header>(bytes, at, kList);
    require(header.name_bytes > 0 && header.name_bytes <= kLongestName, "{} is damaged", kList);
    const std::string_view name =
        as_text(part_of(bytes, at + sizeof header, header.name_bytes, kList));
    at += sizeof header + name.size();
    if (name.starts_with("host-")) continue;
    entries.push_back(
        {target_in(name), part_of(bytes, header.offset, header.bytes, "one of its code objects")});
  }
  return entries;
}

bool is_compressed_bundle(Bytes bytes) { return as_text(bytes).starts_with("CCOB"); }

// After the magic, the version and the method come sizes, and 8 bytes of a hash. Version 1 has only
// the unpacked size, version 2 puts the whole size before it, and version 3 gives each 64 bits.
std::vector<std::byte> decompress_bundle(Bytes bytes) {
  enum Method : uint8_t { zlib, zstd };
  constexpr const char* kHeader = "its header";
  const auto version = read_at<uint16_t>(bytes, 4, kHeader);
  const auto method = read_at<uint16_t>(bytes, 6, kHeader);
  require(version >= 1 && version <= 3, "it is compressed in version {}; kcts reads 1 to 3",
          version);
  require(method <= zstd, "it is compressed by method {}; kcts reads zlib and zstd", method);
  const auto size_at = [&](size_t offset) -> uint64_t {
    return version == 3 ? read_at<uint64_t>(bytes, offset, kHeader)
                        : read_at<uint32_t>(bytes, offset, kHeader);
  };
  const size_t header_bytes = version == 1 ? 20 : version == 2 ? 24 : 32;
  const uint64_t unpacked_bytes = size_at(header_bytes - (version == 3 ? 16 : 12));
  if (version > 1) bytes = part_of(bytes, 0, size_at(8), "its compressed code");
  Bytes packed = bytes.subspan(part_of(bytes, 0, header_bytes, kHeader).size());

  constexpr const char* kDamaged = "its compressed code is cut short or damaged";
  constexpr uint64_t kBestRatio = 1 << 13;
  if (method == zstd) {
    const size_t frame_bytes = ZSTD_findFrameCompressedSize(packed.data(), packed.size());
    require(ZSTD_isError(frame_bytes) == 0, kDamaged);
    packed = packed.first(frame_bytes);
  }
  require(unpacked_bytes / kBestRatio <= packed.size() && unpacked_bytes <= uint64_t{1} << 34,
          "it claims an absurd size");
  std::vector<std::byte> unpacked(unpacked_bytes);
  uLongf made = unpacked.size();
  if (method == zstd) {
    made = ZSTD_decompress(unpacked.data(), unpacked.size(), packed.data(), packed.size());
  } else {
    require(uncompress(reinterpret_cast<Bytef*>(unpacked.data()), &made,
                       reinterpret_cast<const Bytef*>(packed.data()), packed.size()) == Z_OK,
            kDamaged);
  }
  require(made == unpacked.size(), kDamaged);
  return unpacked;
}

}  // namespace kcts::emu::amdgpu
