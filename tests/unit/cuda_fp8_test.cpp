// The reference against the host conversions of NVIDIA's cuda_fp8.h.
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include "boundaries.hpp"

namespace kcts {
namespace {

constexpr std::array kKinds = {std::pair{DType::e4m3fn, __NV_E4M3},
                               std::pair{DType::e5m2, __NV_E5M2}};
constexpr std::array kModes = {std::pair{Saturation::all, __NV_SATFINITE},
                               std::pair{Saturation::none, __NV_NOSAT}};

TEST(CudaFp8, NarrowingAgrees) {
  const std::vector<float> boundaries = rounding_boundaries(16);
  for (const auto& [dtype, kind] : kKinds) {
    for (const auto& [saturation, mode] : kModes) {
      const auto agrees = [to = dtype, how = saturation](double value, Bits theirs) {
        return same_or_both_nan(to, encode(to, value, how), theirs);
      };
      for (const float value : boundaries)
        ASSERT_TRUE(agrees(value, __nv_cvt_float_to_fp8(value, mode, kind))) << value;
      for (unsigned bits = 0; bits < 65536; ++bits) {
        const auto raw = static_cast<unsigned short>(bits);
        ASSERT_TRUE(agrees(decode(DType::f16, bits), __nv_cvt_halfraw_to_fp8({raw}, mode, kind)))
            << bits;
        ASSERT_TRUE(
            agrees(decode(DType::bf16, bits), __nv_cvt_bfloat16raw_to_fp8({raw}, mode, kind)))
            << bits;
      }
    }
  }
}

TEST(CudaFp8, WideningAgrees) {
  for (const auto& [dtype, kind] : kKinds) {
    for (unsigned bits = 0; bits < 256; ++bits) {
      ASSERT_TRUE(same_or_both_nan(DType::f16, encode(DType::f16, decode(dtype, bits)),
                                   __nv_cvt_fp8_to_halfraw(bits, kind).x))
          << bits;
    }
  }
}

}  // namespace
}  // namespace kcts
