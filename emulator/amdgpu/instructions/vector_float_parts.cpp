// Whole parts, fractions, exponents, and the other pieces that math libraries are built from.
#include "emulator/amdgpu/instructions/vector_names.hpp"

namespace kcts::emu::amdgpu {
namespace {

void to_integral(Decoder& decoder, Rounding rounding) {
  LaneLoop loop = by_float_type(decoder, [&]<class Float>(Float) {
    return loop_on<Float>([whole = ToIntegral<Float>(rounding)](Mode mode, Float x) {
      return with_nan(mode, whole(x), x);
    });
  });
  loop.rounding = Rounding::nearest;
  apply(decoder, loop);
}

/// It stays below 1, and is +0 for a whole number in every mode.
void fraction(Decoder& decoder) {
  apply(decoder, by_float_type(decoder, [&]<class Float>(Float) {
          const Float most =
              1 -
              (ends_with(decoder, "f16") ? 0x1p-11F : std::numeric_limits<Float>::epsilon() / 2);
          return each_lane([most](Mode mode, Float x) {
            return with_nan(mode, std::min(std::abs(x - std::floor(x)), most), x);
          });
        }));
}

void mantissa(Decoder& decoder) {
  apply(decoder, by_float_type(decoder, []<class Float>(Float) {
          return each_lane([](Mode mode, Float x) {
            int exponent = 0;
            return with_nan(mode, std::frexp(x, &exponent), x);
          });
        }));
}

void exponent(Decoder& decoder) {
  decoder.take("clamp");  // every exponent fits
  apply(decoder, by_float_type(decoder, []<class Float>(Float) {
          return each_lane([](Float x) -> int32_t {
            return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;
          });
        }));
}

void scale(Decoder& decoder) {
  if (ends_with(decoder, "f64")) {
    return compute(decoder, each_lane([](Mode mode, double x, int32_t by) {
                     by = std::min(by, 4096);
                     return with_nan(
                         mode, unless_tiny(mode, std::ldexp(x, by), std::ldexp(x, by + 1)), x);
                   }));
  }
  // A greater count would overflow or underflow no further, and the product is exact in f64.
  apply(decoder,
        all_lanes([most = ends_with(decoder, "f16") ? 64 : 300](Mode mode, float x, int32_t by) {
          const double exact =
              x * std::bit_cast<double>(
                      U64{static_cast<U32>(1023 + std::max(-most, std::min(by, most)))} << 52);
          return with_nan(
              mode, unless_tiny(mode, static_cast<float>(exact), static_cast<float>(2 * exact)), x);
        }));
}

/// The first 1,201 bits of 2/pi.
constexpr std::array<U64, 19> kTwoOverPi = {
    0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
    0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484,
    0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F,
    0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B,
    0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B0000};

/// 53 bits of 2/pi, from those that can matter to the fraction of x * 2/pi.
void segment_of_two_over_pi(Decoder& decoder) {
  LaneLoop loop = each_lane([](double x, U32 segment) {
    const int field = static_cast<int>(FloatBits<double>::exponent(x));
    const int skipped = 53 * static_cast<int>(segment % 32) + std::max(field - 1077, 0);
    const auto word = [](size_t index) {
      return index < kTwoOverPi.size() ? kTwoOverPi[index] : 0;
    };
    const U64 window =
        word(skipped / 64) << skipped % 64 | word(skipped / 64 + 1) >> 1 >> (63 - skipped % 64);
    return std::ldexp(static_cast<double>(window >> 11), (field >= 1968 ? 128 : 0) - 53 - skipped);
  });
  loop.rounding = Rounding::zero;
  compute(decoder, loop);
}

/// Where a direction meets a cube map: the face, two coordinates in it, or twice the major axis.
void cube(Decoder& decoder) {
  const int part = mentions(decoder, "id")   ? 0
                   : mentions(decoder, "sc") ? 1
                   : mentions(decoder, "tc") ? 2
                                             : 3;
  compute(decoder, each_lane([part](Mode mode, float x, float y, float z) {
            const auto of = [&](float face, float major, float s, float t) {
              return std::array{major < 0 ? face + 1 : face, s, t,
                                with_nan(mode, 2 * major, major)}[part];
            };
            if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
              return of(4, z, z < 0 ? -x : x, -y);
            if (std::abs(y) >= std::abs(x)) return of(2, y, x, y < 0 ? -z : z);
            return of(0, x, x < 0 ? z : -z, -y);
          }));
}

const InstructionFamily kFamily = {
    {"v_trunc_*", [](Decoder& d) { to_integral(d, Rounding::zero); }},
    {"v_floor_*", [](Decoder& d) { to_integral(d, Rounding::down); }},
    {"v_ceil_*", [](Decoder& d) { to_integral(d, Rounding::up); }},
    {"v_rndne_*", [](Decoder& d) { to_integral(d, Rounding::nearest); }},
    {"v_fract_*", fraction},
    {"v_frexp_mant_*", mantissa},
    {"v_frexp_exp_*", exponent},
    {"v_ldexp_*", scale},
    {"v_trig_preop_f64", segment_of_two_over_pi},
    {"v_cube*", cube},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
