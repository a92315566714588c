#include <gtest/gtest.h>

#include <kcts/minifloat.hpp>

#include "boundaries.hpp"

namespace kcts {
namespace {

TEST(Formats, HaveTheirPublishedLimits) {
  struct Limits {
    DType dtype;
    double largest;
    double least;
    double last_finite;  // the largest integer that does not overflow
  };
  for (const Limits& format :
       {Limits{DType::e4m3fn, 448, 0x1p-9, 464}, Limits{DType::e5m2, 57344, 0x1p-16, 61439},
        Limits{DType::e4m3fnuz, 240, 0x1p-10, 247}, Limits{DType::e5m2fnuz, 57344, 0x1p-17, 61439},
        Limits{DType::f16, 65504, 0x1p-24, 65519}}) {
    EXPECT_EQ(max_finite(format.dtype), format.largest);
    EXPECT_EQ(decode(format.dtype, 1), format.least);
    EXPECT_EQ(round_to(format.dtype, format.last_finite), format.largest);
    EXPECT_FALSE(std::isfinite(round_to(format.dtype, format.last_finite + 1)));
  }
}

TEST(Formats, MxTypesFollowTheSpecification) {
  const std::array<double, 8> e2m1 = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  for (Bits code = 0; code < 8; ++code) EXPECT_EQ(decode(DType::e2m1, code + 8), -e2m1[code]);
  for (int code = 0; code < 255; ++code) {
    EXPECT_EQ(decode(DType::e8m0, code), std::ldexp(1.0, code - 127));
    EXPECT_EQ(encode(DType::e8m0, std::ldexp(1.0, code - 127)), code);
  }
  EXPECT_TRUE(std::isnan(decode(DType::e8m0, 255)));
}

TEST(Rounding, TheKernelsOwnConversionsAgree) {
  using namespace minifloat;
  const std::vector<float> boundaries = rounding_boundaries(15);
  for (const auto& [dtype, spec] :
       {std::pair{DType::f16, f16()}, std::pair{DType::bf16, bf16()},
        std::pair{DType::e4m3fn, e4m3fn()}, std::pair{DType::e5m2, e5m2()},
        std::pair{DType::e4m3fnuz, e4m3fnuz()}, std::pair{DType::e5m2fnuz, e5m2fnuz()}}) {
    for (const auto& [saturation, clamp] :
         {std::pair{Saturation::all, Clamp::all}, std::pair{Saturation::finite, Clamp::finite},
          std::pair{Saturation::none, Clamp::none}}) {
      for (const float value : boundaries) {
        ASSERT_TRUE(
            same_or_both_nan(dtype, encode(dtype, value, saturation), narrow(value, spec, clamp)))
            << value;
      }
    }
    for (uint32_t bits = 0; bits < 2 * spec.sign; ++bits) {
      ASSERT_TRUE(same_or_both_nan(DType::f32, encode(DType::f32, decode(dtype, bits)),
                                   bits_of(widen(bits, spec))));
    }
  }
}

}  // namespace
}  // namespace kcts
