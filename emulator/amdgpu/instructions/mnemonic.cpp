#include "emulator/amdgpu/instructions/mnemonic.hpp"

#include <utility>

namespace kcts::emu::amdgpu {
namespace {

constexpr std::pair<std::string_view, std::string_view> kSynonyms[] = {
    {"read", "load"},
    {"read2", "load_2addr"},
    {"read2st64", "load_2addr_stride64"},
    {"write", "store"},
    {"write2", "store_2addr"},
    {"write2st64", "store_2addr_stride64"},
    {"storexchg", "swap"},
    {"wrxchg", "swap"},
    {"wrxchg2", "swap_2addr"},
    {"wrxchg2st64", "swap_2addr_stride64"},
    {"cmpst", "cmpswap"},
    {"cmpstore", "cmpswap"},
    {"csub", "sub_clamp"},
    {"smin", "min_signed"},
    {"smax", "max_signed"},
    {"umin", "min"},
    {"umax", "max"},
    {"byte", "b8"},
    {"ubyte", "u8"},
    {"sbyte", "i8"},
    {"short", "b16"},
    {"ushort", "u16"},
    {"sshort", "i16"},
    {"dword", "b32"},
    {"dwordx2", "b64"},
    {"dwordx3", "b96"},
    {"dwordx4", "b128"},
    {"dwordx8", "b256"},
    {"dwordx16", "b512"},
};

constexpr std::pair<std::string_view, Segment> kSegments[] = {
    {"s_buffer", Segment::scalar_buffer}, {"s", Segment::scalar},  {"ds", Segment::lds},
    {"global", Segment::global},          {"flat", Segment::flat}, {"scratch", Segment::scratch},
};

constexpr std::pair<std::string_view, int> kSizes[] = {
    {"b512", 64}, {"b256", 32}, {"b128", 16}, {"b96", 12}, {"b64", 8}, {"b32", 4},
    {"b16", 2},   {"u16", 2},   {"i16", 2},   {"b8", 1},   {"u8", 1},  {"i8", 1},
};

}  // namespace

Mnemonic::Mnemonic(std::string_view opcode) : words_("_" + std::string(opcode) + "_") {
  for (const auto& [word, meaning] : kSynonyms) {
    const size_t at = words_.find("_" + std::string(word) + "_");
    if (at != std::string::npos) words_.replace(at + 1, word.size(), meaning);
  }
}

bool Mnemonic::take(std::string_view words) {
  const size_t at = words_.find("_" + std::string(words) + "_");
  if (at != std::string::npos) words_.erase(at, words.size() + 1);
  return at != std::string::npos;
}

Segment Mnemonic::take_segment() {
  for (const auto& [words, segment] : kSegments) {
    if (take(words)) return segment;
  }
  take("buffer");
  return Segment::buffer;
}

std::optional<Element> Mnemonic::take_element() {
  using Half = Operand::Half;
  const Half half = take("d16_hi") ? Half::high : take("d16") ? Half::low : Half::whole;
  for (const auto& [word, bytes] : kSizes) {
    if (take(word)) return Element{bytes, word[0] == 'i', half};
  }
  return std::nullopt;
}

}  // namespace kcts::emu::amdgpu
