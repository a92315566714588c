// The loops here have no branches, only choices between values, so that compilers vectorise them.
#include "reference/numbers/bulk_rounding.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "reference/numbers/vectorised.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace kcts {
namespace {

constexpr int32_t kMagnitudeBits = 0x7FFFFFFF;
constexpr int32_t kInfinityBits = 0x7F800000;
constexpr int32_t kNanBits = 0x7FC00000;
constexpr int32_t kNever = -1;  // equal to no code

int32_t bits_of(float value) { return std::bit_cast<int32_t>(value); }
float float_of(int32_t bits) { return std::bit_cast<float>(bits); }

/// A format as seen from f32. Codes have no sign.
struct Coding {
  explicit Coding(DType dtype) {
    const Format& format = format_of(dtype);
    const bool ieee = format.specials == Specials::ieee;
    shift = 23 - format.mantissa_bits;
    sign_shift = 31 - format.exponent_bits - format.mantissa_bits;
    rebias = (127 - format.bias) << 23;
    lowest_binade = rebias + (1 << 23);
    // An even number of steps more changes no tie, and takes the bias off in the low 16 bits.
    to_adder = (shift << 23) + (-(lowest_binade >> shift) & 0xFFFF);
    mask = static_cast<int32_t>(format.magnitude_mask());
    largest = static_cast<int32_t>(format.largest_finite());
    infinity = ieee ? largest + 1 : kNever;
    lone_nan = is_fnuz(dtype) ? mask + 1 : kNever;
    nan = static_cast<int32_t>(encode(dtype, std::numeric_limits<double>::quiet_NaN()));
    if (rebias == 0) return;  // its subnormals are f32's, and need no care
    least_normal = 1 << format.mantissa_bits;
    least_subnormal = static_cast<float>(decode(dtype, 1));
  }

  [[nodiscard]] float widen(int32_t bits) const {
    const int32_t code = bits & mask;
    const int32_t small = bits_of(static_cast<float>(code) * least_subnormal);
    const int32_t finite = code < least_normal ? small : value_of(code);
    const int32_t special = code == infinity ? kInfinityBits : kNanBits;
    const int32_t sign = (bits << sign_shift) & ~kMagnitudeBits;
    return float_of(bits == lone_nan ? kNanBits : sign | (code > largest ? special : finite));
  }

  /// The code of an f32 magnitude that is at most `value_of(largest + 1)`, in the low bits.
  template <bool kHasF32Range>
  [[nodiscard]] int32_t narrow(int32_t magnitude) const {
    if (kHasF32Range) return (magnitude + 0x7FFF + ((magnitude >> 16) & 1)) >> 16;
    const int32_t binade = std::max(magnitude & kInfinityBits, lowest_binade);
    // The last place of this power of two is the format's step in that binade. So adding it rounds
    // as the format does, and leaves the number of steps in the low bits.
    const int32_t steps = bits_of(float_of(magnitude) + float_of(binade + to_adder));
    return steps + (binade >> shift);
  }

  /// The bits of the f32 that a normal code stands for, or would if it were not special.
  [[nodiscard]] int32_t value_of(int32_t code) const { return (code << shift) + rebias; }
  [[nodiscard]] int32_t sign_of(int32_t f32_bits) const {
    return (f32_bits >> sign_shift) & (mask + 1);
  }

  int32_t shift;
  int32_t sign_shift;
  int32_t rebias;
  int32_t lowest_binade;
  int32_t to_adder;
  int32_t mask;
  int32_t largest;
  int32_t infinity;
  int32_t lone_nan;  // FNUZ's, with its sign
  int32_t nan;
  int32_t least_normal = 0;
  float least_subnormal = 0;
};

const Coding& coding_of(DType dtype) {
  static const std::vector<Coding> all(kCastTypes.begin(), kCastTypes.end());
  return all[static_cast<size_t>(dtype)];
}

template <class Word>
Word word_at(const std::byte* words, size_t i) {
  Word word;
  std::memcpy(&word, words + i * sizeof word, sizeof word);
  return word;
}

template <class Word>
void widen_all(const Coding& coding, const std::byte* from, std::span<float> values) {
  vectorised([=] {
    const Coding local = coding;
    float* const to = values.data();
    const std::byte* const words = from;
    for (size_t i = 0, count = values.size(); i < count; ++i) {
      to[i] = local.widen(word_at<Word>(words, i));
    }
  });
}

/// How many values have been narrowed, and the bits of their greatest magnitude.
struct Progress {
  size_t done = 0;
  int32_t greatest = 0;
};

#ifdef __x86_64__
/// Coding::narrow, 32 values at a time. Left to themselves, compilers spend a third of the time on
/// packing, which AVX2 does cheaply only with saturation and out of order.
/// With its prefetching, it also beats the compiled AVX-512 loop.
[[gnu::target("avx2")]] Progress narrow_to_bytes(const Coding coding, std::span<const float> values,
                                                 int32_t limit, std::byte* to) {
  using Words [[gnu::vector_size(32)]] = int32_t;
  using Floats [[gnu::vector_size(32)]] = float;
  const __m256i signless_code = _mm256_set1_epi8(coding.lone_nan == kNever ? kNever : 0);
  Words greatest = {};
  Progress progress;
  for (; progress.done + 32 <= values.size(); progress.done += 32) {
    const float* from = &values[progress.done];
    // Past the end lies the next slice, as a rule. A prefetch cannot fault.
    for (const int ahead : {1024, 1040}) __builtin_prefetch(from + ahead);
    __m256i raw[4];
    __m256i codes[4];
    for (int i = 0; i < 4; ++i) {
      raw[i] = _mm256_castps_si256(_mm256_loadu_ps(from + 8 * i));
      Words magnitude = Words(raw[i]) & kMagnitudeBits;
      greatest = greatest > magnitude ? greatest : magnitude;
      magnitude = magnitude < limit ? magnitude : limit;
      Words binade = magnitude & kInfinityBits;
      binade = binade > coding.lowest_binade ? binade : coding.lowest_binade;
      const auto steps = Words(Floats(magnitude) + Floats(binade + coding.to_adder));
      codes[i] = __m256i((steps + (binade >> coding.shift)) & 0xFF);
    }
    const __m256i signs =
        _mm256_packs_epi16(_mm256_packs_epi32(raw[0], raw[1]), _mm256_packs_epi32(raw[2], raw[3]));
    __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(codes[0], codes[1]),
                                        _mm256_packs_epi32(codes[2], codes[3]));
    bytes |= signs & _mm256_set1_epi8(-128) & ~_mm256_cmpeq_epi8(bytes, signless_code);
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    std::memcpy(to + progress.done, &bytes, sizeof bytes);
  }
  for (int i = 0; i < 8; ++i) progress.greatest = std::max(progress.greatest, +greatest[i]);
  return progress;
}
#endif

/// In every format, the code after the largest is what overflow gives: infinity or NaN.
template <class Word, bool kHasF32Range>
void narrow_all(const Coding& coding, std::span<const float> values, Saturation saturation,
                std::byte* to) {
  const int32_t limit = coding.value_of(coding.largest + (saturation == Saturation::none ? 1 : 0));
  Progress start;
#ifdef __x86_64__
  if (sizeof(Word) == 1 && chosen_isa() != Isa::baseline)
    start = narrow_to_bytes(coding, values, limit, to);
#endif
  vectorised([=] {
    const Coding local = coding;
    const float* const from = values.data();
    const size_t count = values.size();
    const auto put = [words = to](size_t i, int32_t bits) {
      const auto word = static_cast<Word>(bits);
      std::memcpy(words + i * sizeof word, &word, sizeof word);
    };
    const int32_t most = limit;
    const int32_t unsigned_up_to =
        local.lone_nan == kNever ? kNever : bits_of(local.least_subnormal / 2);
    int32_t greatest = start.greatest;
    for (size_t i = start.done; i < count; ++i) {
      const int32_t magnitude = bits_of(from[i]) & kMagnitudeBits;
      const int32_t sign =
          local.sign_of(bits_of(from[i])) & -static_cast<int32_t>(magnitude > unsigned_up_to);
      greatest = std::max(greatest, magnitude);
      put(i, sign | local.narrow<kHasF32Range>(std::min(magnitude, most)));
    }
    if (greatest < kInfinityBits) return;
    const int32_t infinite = local.largest + (saturation == Saturation::all ? 0 : 1);
    const std::byte* const done = to;
    for (size_t i = 0; i < count; ++i) {
      const int32_t magnitude = bits_of(from[i]) & kMagnitudeBits;
      const int32_t special =
          local.sign_of(bits_of(from[i])) | (magnitude == kInfinityBits ? infinite : local.nan);
      const int32_t finite = word_at<Word>(done, i);
      put(i, magnitude < kInfinityBits ? finite : special);
    }
  });
}

/// An inexact value gets the odd one of its two neighbours, which is never a tie of a narrower
/// format. So rounding that again is the same as rounding once.
float rounded_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const double excess = std::fabs(nearest) - std::fabs(value);
  const int32_t toward_zero = bits_of(nearest) - static_cast<int32_t>(excess > 0);
  return float_of(toward_zero | static_cast<int32_t>(std::fabs(excess) > 0));
}

template <class Real>
void encode_f32(std::span<const Real> values, Saturation saturation, std::byte* to) {
  for (size_t i = 0; i < values.size(); ++i) {
    auto word = std::bit_cast<uint32_t>(static_cast<float>(values[i]));
    if ((word & kMagnitudeBits) >= kInfinityBits) word = encode(DType::f32, values[i], saturation);
    std::memcpy(to + i * sizeof word, &word, sizeof word);
  }
}

template <class Word>
bool same_words(const Coding& coding, const std::byte* one, const std::byte* other, size_t count) {
  Word differences = 0;
  vectorised([=, &differences] {
    const auto mask = static_cast<Word>(coding.mask);
    const auto last_number = static_cast<Word>(std::max(coding.largest, coding.infinity));
    Word found = 0;
    for (size_t i = 0; i < count; ++i) {
      const Word x = word_at<Word>(one, i);
      const Word y = word_at<Word>(other, i);
      found |= std::min<Word>(x & mask, y & mask) > last_number ? 0 : x ^ y;
    }
    differences = found;
  });
  return differences == 0;
}

}  // namespace

void decode_all(DType dtype, const std::byte* from, std::span<float> values) {
  if (is_fp8(dtype)) return widen_all<uint8_t>(coding_of(dtype), from, values);
  if (dtype != DType::f32) return widen_all<uint16_t>(coding_of(dtype), from, values);
  std::copy_n(from, values.size_bytes(), std::as_writable_bytes(values).data());
}

void encode_all(DType dtype, std::span<const float> values, Saturation saturation, std::byte* to) {
  if (dtype == DType::f32) return encode_f32(values, saturation, to);
  const Coding& coding = coding_of(dtype);
  if (dtype == DType::bf16) return narrow_all<uint16_t, true>(coding, values, saturation, to);
  if (dtype == DType::f16) return narrow_all<uint16_t, false>(coding, values, saturation, to);
  narrow_all<uint8_t, false>(coding, values, saturation, to);
}

void encode_all(DType dtype, std::span<const double> values, Saturation saturation, std::byte* to) {
  if (dtype == DType::f32) return encode_f32(values, saturation, to);
  std::array<float, 512> odd;
  for (size_t done = 0; done < values.size(); done += odd.size()) {
    const size_t count = std::min(odd.size(), values.size() - done);
    vectorised([count, from = &values[done], rounded = odd.data()] {
      for (size_t i = 0; i < count; ++i) rounded[i] = rounded_to_odd(from[i]);
    });
    encode_all(dtype, std::span(odd.data(), count), saturation, to + done * format_of(dtype).bytes);
  }
}

bool same_numbers(DType dtype, const std::byte* one, const std::byte* other, size_t count) {
  if (is_fp8(dtype)) return same_words<uint8_t>(coding_of(dtype), one, other, count);
  if (dtype != DType::f32) return same_words<uint16_t>(coding_of(dtype), one, other, count);
  return same_words<uint32_t>(coding_of(dtype), one, other, count);
}

}  // namespace kcts
