#include "cases/fills/bulk_fills.hpp"

#include "reference/numbers/bulk_rounding.hpp"
#include "reference/numbers/vectorised.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

using Randoms = std::array<uint64_t, kLongestSlice>;

void draw_randoms(uint64_t key, Slice slice, Randoms& randoms) {
  vectorised([=, &randoms] {
    uint64_t state = key + (slice.first + 1) * kStreamStep;
    const uint64_t step = slice.step * kStreamStep;
    for (Index i = 0, count = slice.count; i < count; ++i, state += step)
      randoms[i] = scramble(state);
  });
}

/// Writes `word_of` each random number, in the width of `dtype`.
template <class WordOf>
void write_words(DType dtype, uint64_t key, Slice slice, std::byte* to, WordOf word_of) {
  Randoms randoms;
  draw_randoms(key, slice, randoms);
  const auto write = [&]<class Word>(Word) {
    std::array<Word, kLongestSlice> words;
    vectorised([&words, &randoms, word_of, slice] {
      const WordOf local = word_of;
      for (Index i = 0, count = slice.count; i < count; ++i) words[i] = local(randoms[i]);
    });
    std::memcpy(to, words.data(), slice.count * sizeof(Word));
  };
  const int width = format_of(dtype).bytes;
  if (width <= 2) return width == 1 ? write(uint8_t{}) : write(uint16_t{});
  width == 4 ? write(uint32_t{}) : write(uint64_t{});
}

}  // namespace

template <double (*kValue)(uint64_t)>
Tensor smooth_fill(DType dtype, const Shape& shape, uint64_t key) {
  Tensor tensor(dtype, shape,
                [=](Index i) { return encode(dtype, kValue(mix(key, i)), Saturation::all); });
  if (!is_within_f32(dtype)) return tensor;
  return tensor.with_slices([=](Slice slice, std::byte* to) {
    Randoms randoms;
    draw_randoms(key, slice, randoms);
    // A bell has 18 bits, which f32 holds.
    std::array<std::conditional_t<kValue == bell, float, double>, kLongestSlice> values;
    vectorised([&values, &randoms, count = slice.count] {
      for (Index i = 0; i < count; ++i) values[i] = kValue(randoms[i]);
    });
    encode_all(dtype, std::span(values.data(), slice.count), Saturation::all, to);
  });
}

template Tensor smooth_fill<unit_interval>(DType, const Shape&, uint64_t);
template Tensor smooth_fill<signed_unit_interval>(DType, const Shape&, uint64_t);
template Tensor smooth_fill<bell>(DType, const Shape&, uint64_t);

Tensor random_bits(DType dtype, const Shape& shape, uint64_t key) {
  const auto top = [unused = 64 - 8 * format_of(dtype).bytes](uint64_t r) { return r >> unused; };
  return Tensor(dtype, shape, [=](Index i) { return top(mix(key, i)); })
      .with_slices([=](Slice slice, std::byte* to) { write_words(dtype, key, slice, to, top); });
}

void write_choices(DType dtype, const std::array<Bits, 4>& choices, uint64_t key, Slice slice,
                   std::byte* to) {
  write_words(dtype, key, slice, to,
              [a = choices[0], b = choices[1], c = choices[2], d = choices[3]](uint64_t random) {
                // Masks in place of a table, which would need a gather.
                const uint64_t odd = 0 - (random & 1);
                const uint64_t high = 0 - ((random >> 1) & 1);
                return a ^ (odd & (a ^ b)) ^ (high & (a ^ c ^ (odd & (a ^ b ^ c ^ d))));
              });
}

}  // namespace kcts
