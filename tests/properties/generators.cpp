#include "generators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/mix.hpp"

namespace kcts {
namespace {

namespace gen = rc::gen;

template <class T>
rc::Gen<T> among(const std::vector<T>& choices) {
  // Unlike gen::elementOf, this shrinks.
  return gen::map(between(0, std::ssize(choices) - 1), [=](Index i) { return choices[i]; });
}

rc::Gen<Bits> codes_between(Bits least, Bits most) { return gen::cast<Bits>(between(least, most)); }

rc::Gen<Bits> with_either_sign(DType dtype, const rc::Gen<Bits>& magnitudes) {
  return gen::map(gen::pair(magnitudes, between(0, 1)), [=](std::pair<Bits, Index> drawn) {
    return drawn.first | drawn.second * format_of(dtype).sign_bit();
  });
}

/// From each value of the format to the next, in 64 steps.
rc::Gen<double> magnitudes_in_range(DType dtype) {
  const auto steps =
      gen::weightedOneOf<Index>({{1, between(0, 0)}, {2, between(32, 32)}, {1, between(0, 63)}});
  return gen::map(gen::pair(finite_magnitudes(dtype), steps), [=](std::pair<Bits, Index> drawn) {
    const auto [code, step] = drawn;
    return std::lerp(magnitude_of(dtype, code), magnitude_of(dtype, code + 1), step / 64.0);
  });
}

rc::Gen<double> powers_of_two(Index least, Index most) {
  return gen::map(between(least, most), [](Index exponent) { return std::ldexp(1.0, exponent); });
}

rc::Gen<double> finite_doubles(DType dtype) {
  const int top = std::ilogb(max_finite(dtype));
  const int bottom = std::ilogb(decode(dtype, 1));
  const auto magnitudes = gen::weightedOneOf<double>({{16, magnitudes_in_range(dtype)},
                                                      {1, powers_of_two(top, top + 3)},
                                                      {1, powers_of_two(bottom - 3, bottom)},
                                                      {1, powers_of_two(-1074, 1022)}});
  // A tie that is off by less than f32 can show is what rounding twice gets wrong.
  std::vector<double> factors;
  for (const double nudge : {0.0, 0.0, 0.0, 0x1p-23, -0x1p-23, 0x1p-52, -0x1p-52}) {
    factors.insert(factors.end(), {1 + nudge, -1 - nudge});
  }
  return gen::map(gen::pair(magnitudes, among(factors)),
                  [](std::pair<double, double> drawn) { return drawn.first * drawn.second; });
}

rc::Gen<std::vector<Number>> lists_of_numbers(const rc::Gen<double>& values) {
  return gen::container<std::vector<Number>>(gen::map(values, [](double x) { return Number{x}; }));
}

}  // namespace

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << name_of(dtype); }

std::ostream& operator<<(std::ostream& out, Number number) {
  return out << fmt::format("{0} ({0:a})", number.value);
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  constexpr Index kMostShown = 24;
  out << tensor.dtype() << to_string(tensor.shape());
  for (Index i = 0; i < std::min(tensor.size(), kMostShown); ++i) {
    out << fmt::format(" {}", tensor.value(i));
  }
  return out << (tensor.size() > kMostShown ? " ..." : "");
}

std::ostream& operator<<(std::ostream& out, const Slice& slice) {
  return out << fmt::format("{} elements from {}, {} apart", slice.count, slice.first, slice.step);
}

rc::Gen<Index> between(Index least, Index most) {
  // Left to itself, inRange keeps to the low end until the last tests.
  return gen::resize(rc::kNominalSize, gen::inRange(least, most + 1));
}

rc::Gen<std::vector<Index>> lists(Index count, const rc::Gen<Index>& elements) {
  return gen::container<std::vector<Index>>(count, elements);
}

rc::Gen<DType> types_among(const DTypes& dtypes) { return among(dtypes); }

rc::Gen<std::string> words_among(const std::vector<std::string>& words) { return among(words); }

rc::Gen<Index> sizes_around(const std::vector<Index>& edges) {
  std::vector<Index> sizes;
  for (const Index edge : edges) {
    for (Index size = std::max<Index>(edge - 2, 0); size <= edge + 2; ++size) sizes.push_back(size);
  }
  return among(sizes);
}

rc::Gen<Bits> finite_magnitudes(DType dtype) {
  const Bits largest = format_of(dtype).largest_finite();
  const Bits binade = Bits{1} << format_of(dtype).mantissa_bits;
  const rc::Gen<Bits> any = codes_between(0, largest);
  const auto last_of_binade = [=](Bits code) { return std::min(code | (binade - 1), largest); };
  return gen::weightedOneOf<Bits>({{5, any},
                                   {1, gen::map(any, last_of_binade)},
                                   {1, codes_between(0, 1)},
                                   {1, codes_between(binade - 1, binade)},
                                   {2, codes_between(largest - 1, largest)}});
}

rc::Gen<Bits> finite_patterns(DType dtype) {
  return gen::map(with_either_sign(dtype, finite_magnitudes(dtype)),
                  [=](Bits bits) { return std::isnan(decode(dtype, bits)) ? 0 : bits; });
}

rc::Gen<Bits> patterns(DType dtype) {
  const Bits last = format_of(dtype).magnitude_mask();
  const Bits beyond = std::min(format_of(dtype).largest_finite() + 1, last);
  return with_either_sign(dtype, gen::weightedOneOf<Bits>({{9, finite_magnitudes(dtype)},
                                                           {1, codes_between(0, 0)},
                                                           {1, codes_between(beyond, beyond)},
                                                           {1, codes_between(beyond, last)}}));
}

rc::Gen<Bits> small_integers(DType dtype) {
  return gen::map(among<double>({0, 1, -1, 2, -2, 3, -3, 4, -4}),
                  [=](double value) { return encode(dtype, value); });
}

double magnitude_of(DType dtype, Bits code) {
  if (code <= format_of(dtype).largest_finite()) return decode(dtype, code);
  const double largest = max_finite(dtype);
  return largest + power_of_two(std::ilogb(largest) - format_of(dtype).mantissa_bits);
}

rc::Gen<std::vector<Number>> finite_numbers(DType dtype) {
  return lists_of_numbers(finite_doubles(dtype));
}

rc::Gen<std::vector<Number>> numbers(DType dtype) {
  return lists_of_numbers(gen::weightedOneOf<double>(
      {{9, finite_doubles(dtype)}, {1, among<double>({INFINITY, -INFINITY, NAN, -NAN})}}));
}

rc::Gen<Tensor> tensors(DType dtype, const Shape& shape, const rc::Gen<Bits>& elements, Index run) {
  constexpr int kMostDistinct = 16;
  const auto palettes = gen::resize(kMostDistinct, gen::container<std::vector<Bits>>(elements));
  const auto scatter = [=](const std::pair<std::vector<Bits>, Index>& drawn) {
    const Bits* palette = drawn.first.data();
    const size_t count = drawn.first.size();
    const auto element = [=, seed = drawn.second](Index i) {
      return count == 0 ? 0 : palette[mix(seed, i / run) % count];
    };
    return Tensor(dtype, shape, element).stored();
  };
  return gen::map(gen::pair(palettes, between(0, 255)), scatter);
}

rc::Gen<Slice> slices(Index size) {
  return gen::exec([=] {
    const Index step = *among<Index>({1, 1, 1, 2, 3, 7});
    const Index first = *between(0, size / 2);
    const Index most = ceil_div(size - first, step);
    return Slice{first, *between(0, 1) == 0 ? *between(0, most) : most, step};
  });
}

}  // namespace kcts
