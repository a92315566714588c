#include "tolerances/judge/symptoms.hpp"

#include <cmath>

#include "reference/numbers/rounding.hpp"

namespace kcts {
namespace {

/// The first six are classes of values. The others relate a wrong value to the right one.
enum class Word : uint8_t {
  nan,
  inf,
  zero,
  tiny,
  max,
  number,
  other_nan,
  other_sign,
  neighbour,
  twice,
  half,
};
constexpr std::array<std::string_view, 11> kWords = {
    "nan",       "inf",        "zero",      "tiny",   "max", "number",
    "other nan", "other sign", "neighbour", "double", "half"};

Word class_of(DType dtype, Bits bits) {
  const Format& format = format_of(dtype);
  const double value = decode(dtype, bits);
  if (!std::isfinite(value)) return std::isnan(value) ? Word::nan : Word::inf;
  if (value == 0) return Word::zero;
  if (format.specials == Specials::integer) {
    const Bits largest = ~Bits{0} >> (64 - 8 * format.bytes + (format.is_signed ? 1 : 0));
    return bits == largest ? Word::max : Word::number;
  }
  const Bits code = bits & format.magnitude_mask();
  if (code >> format.mantissa_bits == 0) return Word::tiny;
  return code == format.largest_finite() ? Word::max : Word::number;
}

Word relation_of(DType dtype, Bits want, Bits got) {
  const double right = decode(dtype, want);
  const double wrong = decode(dtype, got);
  if (std::isnan(right) && std::isnan(wrong)) return Word::other_nan;
  if (wrong == -right) return Word::other_sign;
  if (ulps_between(dtype, want, got) == 1) return Word::neighbour;
  if (wrong == 2 * right) return Word::twice;
  return 2 * wrong == right ? Word::half : class_of(dtype, got);
}

/// A finite value's place among the values of its type.
int64_t rank_of(DType dtype, Bits bits) {
  const Format& format = format_of(dtype);
  if (dtype == DType::i32) return static_cast<int32_t>(bits);
  if (format.specials == Specials::integer) return static_cast<int64_t>(bits);
  const auto code = static_cast<int64_t>(bits & format.magnitude_mask());
  return (bits & format.sign_bit()) != 0 ? -code : code;
}

}  // namespace

void Symptoms::add(DType dtype, Bits want, Bits got) {
  const auto add_one = [&](Bits right, Bits wrong) {
    seen_.set(static_cast<size_t>(class_of(dtype, right)) * kWords.size() +
              static_cast<size_t>(relation_of(dtype, right, wrong)));
  };
  if (dtype != DType::e2m1) return add_one(want, got);
  for (const int shift : {0, 4}) {
    if (((want ^ got) >> shift & 0xF) != 0) add_one(want >> shift & 0xF, got >> shift & 0xF);
  }
}

std::set<std::string> Symptoms::of(const std::string& output) const {
  std::set<std::string> all;
  for (size_t i = 0; i < seen_.size(); ++i) {
    if (!seen_[i]) continue;
    all.insert(symptom(output, std::string(kWords.at(i / kWords.size())) + " -> " +
                                   std::string(kWords.at(i % kWords.size()))));
  }
  return all;
}

std::string symptom(const std::string& tensor, std::string_view what) {
  return tensor.substr(0, tensor.find('.')) + ": " + std::string(what);
}

std::optional<uint64_t> ulps_between(DType dtype, Bits a, Bits b) {
  if (!std::isfinite(decode(dtype, a)) || !std::isfinite(decode(dtype, b))) return std::nullopt;
  const int64_t from = rank_of(dtype, a);
  const int64_t to = rank_of(dtype, b);
  return static_cast<uint64_t>(std::max(from, to)) - static_cast<uint64_t>(std::min(from, to));
}

}  // namespace kcts
