// The scalar FP8 types of CUDA and HIP.
#pragma once

#include <kcts/emu/halves.hpp>

namespace kcts::emu {

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,performance-enum-size)

template <minifloat::Spec kSpec, minifloat::Clamp kClamp>
struct Fp8 {
  unsigned char __x;

  Fp8() = default;
  explicit Fp8(float value) : __x(chip_narrow(value, kSpec, kClamp)) {}
  template <class T>
    requires std::is_same_v<T, double>
  explicit Fp8(T value) : Fp8(sticky_float(value)) {}
  explicit operator float() const { return chip_widen(__x, kSpec); }
};

}  // namespace kcts::emu

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8_e4m3 = kcts::emu::Fp8<kcts::minifloat::e4m3fn(), kcts::minifloat::Clamp::all>;
using __nv_fp8_e5m2 = kcts::emu::Fp8<kcts::minifloat::e5m2(), kcts::minifloat::Clamp::all>;
using __hip_fp8_e4m3 = kcts::emu::Fp8<kcts::minifloat::e4m3fn(), kcts::minifloat::Clamp::finite>;
using __hip_fp8_e5m2 = kcts::emu::Fp8<kcts::minifloat::e5m2(), kcts::minifloat::Clamp::finite>;
using __hip_fp8_e4m3_fnuz =
    kcts::emu::Fp8<kcts::minifloat::e4m3fnuz(), kcts::minifloat::Clamp::finite>;
using __hip_fp8_e5m2_fnuz =
    kcts::emu::Fp8<kcts::minifloat::e5m2fnuz(), kcts::minifloat::Clamp::finite>;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

inline __nv_fp8_storage_t __nv_cvt_float_to_fp8(float value, __nv_saturation_t saturation,
                                                __nv_fp8_interpretation_t format) {
  using namespace kcts::minifloat;
  return kcts::emu::chip_narrow(value, format == __NV_E4M3 ? e4m3fn() : e5m2(),
                                saturation == __NV_SATFINITE ? Clamp::all : Clamp::none);
}

// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,performance-enum-size)
