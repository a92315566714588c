#include "emulator/amdgpu/instructions/matrix_operands.hpp"

#include <numeric>

#include "emulator/amdgpu/instructions/small_floats.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// It may read one word past the `count`.
template <int kBits>
void unpack(const uint32_t* __restrict words, size_t count, uint32_t* __restrict codes) {
  constexpr int kWords = kBits / std::gcd(kBits, 32);  // that end where a code does
  for (const uint32_t* end = words + count; words < end; words += kWords) {
#pragma GCC unroll 16
    for (int bit = 0; bit < 32 * kWords; bit += kBits)
      *codes++ =
          (uint64_t{words[bit / 32 + 1]} << 32 | words[bit / 32]) >> bit % 32 & ((1 << kBits) - 1);
  }
}

void spread(const Wavefront& wave, const Factors& from, Slot indices, int first_lane, Line& line) {
  for (int k = static_cast<int>(from.places.size()) - 2; k >= 0; k -= 2) {
    const auto [lane, item] = from.places[k];
    const uint32_t pair = wave.row(indices)[first_lane + lane] >> (from.first_index_bit + 2 * item);
    const std::array codes = {line.codes[k], line.codes[k + 1]};
    const std::array places = {pair & 3, pair >> 2 & 3};
    if (places[0] == places[1] && codes[0] != 0 && codes[1] != 0 && line.taint == 0)
      wave.not_modelled("a sparse matrix whose indices put two elements in one place");
    std::fill_n(&line.codes[2 * k], 4, 0);
    for (int i = 0; i < 2; ++i) line.codes[2 * k + places[i]] |= codes[i];
    line.absent[k / 32] |= uint64_t{0xFU & ~(1U << places[0] | 1U << places[1])} << 2 * k % 64;
  }
}

}  // namespace

std::optional<Element> Element::named(std::string_view name, Family family) {
  if (name == "f64") return Element{Kind::f64, 64};
  if (name == "f32") return Element{Kind::f32, 32};
  if (name == "xf32") return Element{Kind::narrow_float, 32, kTf32};
  if (name == "f16") return Element{Kind::narrow_float, 16, minifloat::f16()};
  if (name == "bf16") return Element{Kind::narrow_float, 16, minifloat::bf16()};
  if (name == "i8" || name == "iu8") return Element{Kind::integer, 8};
  if (name == "iu4") return Element{Kind::integer, 4};
  std::optional<Spec> spec = small_float(name, family);
  if (!spec) return std::nullopt;
  if (spec->nan == spec->largest) spec->nan = ~0U;  // no code of FP6 or FP4 is a NaN
  return Element{Kind::narrow_float, width_of(*spec), *spec};
}

Factors::Factors(Decoder& decoder, size_t operand, Element type, int depth, int run,
                 std::span<const int> turns)
    : element(type),
      items(depth / static_cast<int>(turns.size())),
      groups(turns.begin(), turns.end()) {
  registers = (items * type.bits + 31) / 32;
  first = Decoder::rows(decoder.operand(operand), registers);
  if (run <= 0 || items % run != 0 || run * type.bits % 32 != 0 ||
      depth * type.bits > 8 * kMostDepth)
    Decoder::not_modelled("its shape");
  for (int k = 0; k < depth; ++k) {
    const auto [item, turn] = std::div(k / run, static_cast<int>(turns.size()));
    places.push_back(
        {static_cast<uint8_t>(turns[turn]), static_cast<uint8_t>(item * run + k % run)});
  }
  for (int bit = 0; bit < depth * type.bits; bit += 32) {
    const auto [lane, item] = places[bit / type.bits];
    words.push_back({lane, static_cast<uint8_t>((item * type.bits + bit % type.bits) / 32)});
  }
  std::iota(lane_map.begin(), lane_map.end(), 0);
}

void Factors::read(const Wavefront& wave, int first_lane, Line& line) const {
  std::array<uint32_t, kMostDepth / 4 + 1> packed = {};
  const size_t count = words.size();
  for (size_t i = 0; i < count; ++i) {
    const uint32_t word = wave.row(first + words[i].item)[lane_map[first_lane + words[i].lane]];
    packed[i] = element.bits == 64 && i % 2 == 0 ? word : word ^ signs;
  }
  uint32_t* codes = line.codes.data();
  if (element.bits == 4) unpack<4>(packed.data(), count, codes);
  if (element.bits == 6) unpack<6>(packed.data(), count, codes);
  if (element.bits == 8) unpack<8>(packed.data(), count, codes);
  if (element.bits == 16) unpack<16>(packed.data(), count, codes);
  const int ignored = element.kind == Element::Kind::narrow_float ? 32 - width_of(element.spec) : 0;
  for (size_t i = 0; element.bits >= 32 && i < count; ++i) codes[i] = packed[i] >> ignored;
  line.absent = {};
  if (indices) spread(wave, *this, *indices, first_lane, line);
}

Shadow Factors::inspect(const Wavefront& wave) const {
  Shadow all;
  const auto add = [&](Slot slot) {
    wave.require_landed(slot);
    all.undefined |= wave.shadows[slot].undefined;
    if (wave.shadows[slot].undefined != 0) all.taint = wave.shadows[slot].taint;
  };
  for (int i = 0; i < registers; ++i) add(first + i);
  if (indices) add(*indices);
  if (scales) add(scales->slot);
  return all;
}

Mask Factors::lanes_of(int first_lane) const {
  Mask lanes = 0;
  for (const int group : groups) lanes |= Mask{1} << lane_map[first_lane + group];
  return lanes;
}

Sums::Sums(Decoder& decoder, size_t operand, Type element, int count)
    : type(element), result(Decoder::rows(decoder.operand(0), count)), registers(count) {
  const Operand& given = decoder.operand(operand);
  const std::optional<uint64_t> constant = decoder.constant(given, type);
  for (int i = 0; i < count; ++i) {
    if (!constant) {
      before.push_back({Decoder::rows(given, count) + i});
    } else if (is_16_bit(type)) {
      before.push_back(decoder.constant_row((*constant & 0xFFFF) * 0x10001));
    } else {
      before.push_back(decoder.constant_row(*constant >> (is_64_bit(type) ? i % 2 * 32 : 0)));
    }
  }
}

}  // namespace kcts::emu::amdgpu
