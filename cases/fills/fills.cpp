#include "cases/fills/fills.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numbers>

#include "cases/fills/bulk_fills.hpp"
#include "support/error.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

double sign_of(uint64_t random) { return (random >> 63) != 0 ? -1 : 1; }

Bits nearest(DType dtype, double value) { return encode(dtype, value, Saturation::all); }

/// Halfway between `code` and the next larger magnitude, even if that would overflow.
double tie_above(DType dtype, Bits code) {
  const Bits below = std::min(code, format_of(dtype).largest_finite() - 1);
  return decode(dtype, code) + (decode(dtype, below + 1) - decode(dtype, below)) / 2;
}

/// `value` in `dtype`, or one of its two neighbours.
Bits jostled(DType dtype, double value, uint64_t random) {
  const Format& format = format_of(dtype);
  const Bits code = nearest(dtype, value) + std::array<Bits, 4>{0, 0, 1, ~Bits{0}}[random % 4];
  const double moved = code > format.largest_finite() ? value : decode(dtype, code);
  return nearest(dtype, sign_of(random) * moved);
}

/// Ties of `aim`, with its largest value often enough that a quantizer's scale is 1.
Bits tie(DType dtype, DType aim, uint64_t random) {
  if ((random >> 8) % 4 == 0) return nearest(dtype, sign_of(random) * max_finite(aim));
  return jostled(dtype, tie_above(aim, (random >> 16) % format_of(aim).largest_finite()), random);
}

Bits special(DType dtype, uint64_t random) {
  // NaN takes no part in arithmetic, where compilers differ on the sign that it gets.
  if ((random >> 40) % 2 != 0) return encode(dtype, std::numeric_limits<double>::quiet_NaN());
  return encode(dtype, sign_of(random) * std::numeric_limits<double>::infinity());
}

Bits edge(DType dtype, DType aim, uint64_t random) {
  const Bits top = format_of(aim).largest_finite();
  const uint64_t few = (random >> 16) % 4;
  switch ((random >> 8) % 12) {
    case 0:
      return nearest(dtype, sign_of(random) * 0.0);
    case 1:
    case 2:
      return special(dtype, random);
    case 3:
      return jostled(dtype, max_finite(dtype), random);
    case 4:
      return jostled(dtype, few < 2 ? decode(dtype, 1) : least_normal(dtype), random);
    case 5:
      return jostled(dtype, max_finite(aim), random);
    case 6:
      return jostled(dtype, tie_above(aim, top), random);
    case 7:
      return jostled(dtype, tie_above(aim, few), random);
    default:
      return jostled(dtype, tie_above(aim, (random >> 16) % top), random);
  }
}

/// `edge` depends on few of its random bits. For a large tensor, each outcome is computed once.
Tensor with_remembered_edges(const Tensor& tensor, uint64_t key, DType aim) {
  constexpr Index kKinds = 12;
  constexpr Index kPicks = 128;  // no FP8 format has more magnitudes
  if (!is_fp8(aim) || tensor.size() < 1 << 16) return tensor;
  const auto cells = std::make_shared<std::array<std::atomic<Bits>, kKinds * kPicks * 8>>();
  const DType dtype = tensor.dtype();
  const Bits top = format_of(aim).largest_finite();
  return tensor.with_slices([=](Slice slice, std::byte* to) {
    const int width = format_of(dtype).bytes;
    for (Index i = 0; i < slice.count; ++i) {
      const uint64_t random = mix(key, slice.at(i));
      const uint64_t kind = (random >> 8) % kKinds;
      const uint64_t few = (random >> 16) % 4 + (random >> 40) % 2 * 4;
      const uint64_t any = (random >> 16) % top;
      const uint64_t pick = std::array{few, any}[kind / 8];
      std::atomic<Bits>& cell =
          (*cells)[(kind * kPicks + pick) * 8 + (random >> 63) * 4 + random % 4];
      Bits known = cell.load(std::memory_order_relaxed);
      if (known == 0) cell.store(known = edge(dtype, aim, random) + 1, std::memory_order_relaxed);
      store_bits(to + i * width, width, known - 1);
    }
  });
}

/// A finite value whose code is drawn from [first, end).
Bits in_codes(DType dtype, Bits first, Bits end, uint64_t random) {
  return nearest(dtype, sign_of(random) * decode(dtype, first + (random >> 8) % (end - first)));
}

}  // namespace

Tensor filled(const std::string& fill, DType dtype, const Shape& shape, uint64_t key, DType aim) {
  const auto of_bits = [&](auto element) {
    return Tensor(dtype, shape, [=](Index i) -> Bits { return element(mix(key, i)); });
  };
  const auto of_values = [&](auto element) {
    return of_bits([=](uint64_t random) { return nearest(dtype, element(random)); });
  };
  const Format& format = format_of(dtype);
  require(format.specials != Specials::integer || fill == "ramp" || fill == "bits",
          "fill={} is for floats, not for {}", fill, format.name);
  const Bits end = format.largest_finite() + 1;
  const Bits few_binades = std::min(end / 2, (1 + key % 8) << format.mantissa_bits);

  if (fill == "ones") return of_values([](uint64_t) { return 1.0; });
  if (fill == "zeros") return of_values([](uint64_t) { return 0.0; });
  if (fill == "ramp") {
    return {dtype, shape,
            [=](Index i) { return nearest(dtype, static_cast<double>(i % 223 + 1)); }};
  }
  if (fill == "uniform") return smooth_fill<signed_unit_interval>(dtype, shape, key);
  if (fill == "positive") return smooth_fill<unit_interval>(dtype, shape, key);
  if (fill == "normal") return smooth_fill<bell>(dtype, shape, key);
  if (fill == "small") return of_values([](uint64_t r) { return bell(r) * power_of_two(-9); });
  if (fill == "sparse")
    return of_values([](uint64_t r) { return mix(r, 0) % 64 == 0 ? bell(r) : 0; });
  if (fill == "powers") {
    return of_values([](uint64_t r) { return power_of_two(static_cast<int>(r % 7) - 3); });
  }
  if (fill == "small_powers") {
    return of_values([](uint64_t r) { return power_of_two(static_cast<int>(r % 3) - 1); });
  }
  if (fill == "factors") {
    return of_values([](uint64_t r) {
      return (1 + unit_interval(r)) * power_of_two(static_cast<int>((r >> 32) % 8) - 6);
    });
  }
  if (fill == "ties") return of_bits([=](uint64_t r) { return tie(dtype, aim, r); });
  if (fill == "tiny")
    return of_bits([=](uint64_t r) { return in_codes(dtype, 0, few_binades, r); });
  if (fill == "huge") {
    return of_bits([=](uint64_t r) { return in_codes(dtype, end - few_binades, end, r); });
  }
  if (fill == "wide") return of_bits([=](uint64_t r) { return in_codes(dtype, 0, end, r); });
  if (fill == "spiked") {
    return of_bits([=](uint64_t r) {
      return mix(r, 0) % 128 == 0 ? special(dtype, r) : nearest(dtype, bell(r));
    });
  }
  if (fill == "nan_rows") {
    return {dtype, shape, [=, cols = shape.empty() ? 1 : shape.back()](Index i) {
              return (i / cols + key) % 2 == 0 ? encode(dtype, std::nan(""))
                                               : nearest(dtype, bell(mix(key, i)));
            }};
  }
  if (fill == "masked") {
    return {dtype, shape, [=, cols = shape.empty() ? 1 : shape.back()](Index i) {
              const uint64_t kept = std::array{32, 16, 4, 1, 0}[mix(key + 1, i / cols) % 5];
              const uint64_t random = mix(key, i);
              return mix(random, 0) % 64 < kept
                         ? nearest(dtype, bell(random))
                         : encode(dtype, -std::numeric_limits<double>::infinity());
            }};
  }
  if (fill == "edges") {
    return with_remembered_edges(of_bits([=](uint64_t r) { return edge(dtype, aim, r); }), key,
                                 aim);
  }
  require(fill == "bits", "there is no fill '{}' for this operand", fill);
  return random_bits(dtype, shape, key);
}

Tensor thinned_integers(DType dtype, const Shape& shape, uint64_t key, size_t axis, Index period,
                        Index phase) {
  const Index length = shape.at(axis);
  const Index inner = element_count({shape.begin() + static_cast<Index>(axis) + 1, shape.end()});
  const std::array<Bits, 4> values = {encode(dtype, 1), encode(dtype, 2), encode(dtype, -1),
                                      encode(dtype, -2)};
  const auto distance = [=](Index i) {  // past the last one that is kept
    return period <= 1 ? 0 : (i / inner % length + i % inner + i / inner / length + phase) % period;
  };
  const Tensor tensor(dtype, shape,
                      [=](Index i) { return distance(i) == 0 ? values[mix(key, i) % 4] : 0; });
  return tensor.with_slices([=](Slice slice, std::byte* to) {
    if (period <= 1) return write_choices(dtype, values, key, slice, to);
    const int width = format_of(dtype).bytes;
    std::memset(to, 0, slice.count * width);
    for_each_row_part(slice, inner == 1 ? length : inner, [&](Slice part, Index done) {
      for (Index i = (period - distance(part.first)) % period; i < part.count; i += period) {
        store_bits(to + (done + i) * width, width, values[mix(key, part.at(i)) % 4]);
      }
    });
  });
}

Tensor peaked_blocks(DType dtype, const Shape& shape, uint64_t key, Index block, DType aim) {
  const Format& format = format_of(dtype);
  const int lowest = format.least_exponent() - format.mantissa_bits;
  const Index cols = shape.back();
  const Bits aim_binade = Bits{1} << format_of(aim).mantissa_bits;
  const Bits below_top = format_of(aim).largest_finite() / aim_binade * aim_binade;
  const int top = std::ilogb(max_finite(aim));
  return {
      dtype, shape, [=](Index i) {
        constexpr std::array kSteps = {1.0, std::numbers::sqrt2, 1.5, 1.75, 1.875};
        const Index along = i % cols % block;
        const uint64_t shared = mix(key + 1, i - along);
        const int binade = lowest + static_cast<int>((shared >> 40) % (format.bias + 1 - lowest));
        const uint64_t random = mix(key, i);
        const Index length = std::min(block, cols - (i % cols - along));
        const double value = static_cast<Index>((shared >> 8) % length) == along
                                 ? kSteps[shared % kSteps.size()]
                                 : tie_above(aim, (random >> 16) % below_top) * power_of_two(-top);
        return jostled(dtype, value * power_of_two(binade), random);
      }};
}

Tensor exponent_bytes(const std::string& fill, const Shape& shape, uint64_t key) {
  const auto from = [&](int first, int count) {
    return Tensor(DType::e8m0, shape, [=](Index i) { return (first + mix(key, i) % count) % 256; });
  };
  if (fill == "one") return from(127, 1);
  if (fill == "near_one") return from(100, 45);  // past both ends of f16
  if (fill == "ends") return from(250, 12);
  require(fill == "any", "there is no fill '{}' for scales", fill);
  return from(0, 256);
}

Tensor index_list(const std::string& pattern, DType dtype, Index count, Index rows, uint64_t key) {
  require(rows > 0 || count == 0, "{} indices cannot point into 0 rows", count);
  require(dtype == DType::i64 || rows <= Index{1} << 31, "i32 indices cannot reach {} rows", rows);
  const auto of = [&](auto index) {
    return Tensor(dtype, {count}, [=](Index i) { return static_cast<Bits>(index(i)); })
        .known_below(rows);
  };
  if (pattern == "same") return of([=](Index) { return rows - 1; });
  if (pattern == "reversed") return of([=](Index i) { return rows - 1 - i % rows; });
  if (pattern == "sorted") {
    return of([=](Index i) { return static_cast<__int128_t>(i) * rows / count; });
  }
  if (pattern == "runs") {
    const Index run = std::array<Index, 8>{2, 3, 31, 32, 33, 63, 64, 65}[key % 8];
    return of([=](Index i) { return mix(key, i / run) % rows; });
  }
  if (pattern == "skewed") {
    return of([=](Index i) {
      return (mix(key, i) % rows) >> (mix(key + 1, i) % std::bit_width<Bits>(rows));
    });
  }
  require(pattern == "random", "there is no index pattern '{}'", pattern);
  if (std::has_single_bit<Bits>(rows)) return of([=](Index i) { return mix(key, i) & (rows - 1); });
  return of([=](Index i) { return mix(key, i) % rows; });
}

}  // namespace kcts
