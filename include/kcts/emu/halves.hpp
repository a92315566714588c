// half and bfloat16, as CUDA and HIP spell them. Each operation is done in f32 and rounded once,
// which for + - * / gives the correctly rounded result.
#pragma once

#include <kcts/emu/atomics.hpp>
#include <kcts/emu/conversions.hpp>
#include <kcts/emu/math.hpp>
#include <kcts/emu/vector_types.hpp>
#include <kcts/minifloat.hpp>

namespace kcts::emu {

/// Rounds to odd, so that rounding the result again to 16 bits is like rounding once.
inline float sticky_float(double value) {
  const auto rounded = static_cast<float>(value);
  if (static_cast<double>(rounded) == value || value != value) return rounded;
  const bool grew = fabs(static_cast<double>(rounded)) > fabs(value);
  return minifloat::float_of((minifloat::bits_of(rounded) - (grew ? 1 : 0)) | 1);
}

template <bool kBrain>
struct Half {
  static constexpr minifloat::Spec kSpec = kBrain ? minifloat::bf16() : minifloat::f16();
  uint16_t bits;

  Half() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  Half(T value) : bits(chip_narrow(sticky_float(static_cast<double>(value)), kSpec)) {}
  operator float() const { return chip_widen(bits, kSpec); }
  Half operator-() const { return from_bits(bits ^ 0x8000); }

  static Half from_bits(unsigned pattern) {
    Half half;
    half.bits = static_cast<uint16_t>(pattern);
    return half;
  }
};

template <bool kBrain>
struct alignas(4) Half2 {
  Half<kBrain> x, y;
};

template <bool B>
inline constexpr Atomic::Type kAtomicType<Half<B>> = B ? Atomic::Type::bf16 : Atomic::Type::f16;
template <bool B>
inline constexpr Atomic::Type kAtomicType<Half2<B>> =
    B ? Atomic::Type::bf16x2 : Atomic::Type::f16x2;

// Templates, so that a half and a float meet in f32 by the built-in operators.
// NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming,bugprone-reserved-identifier)
#define KCTS_HALF_OPERATOR(op, name)                                        \
  template <bool B>                                                         \
  Half<B> operator op(Half<B> a, Half<B> b) {                               \
    return float(a) op float(b);                                            \
  }                                                                         \
  template <bool B>                                                         \
  Half2<B> operator op(Half2<B> a, Half2<B> b) {                            \
    return {a.x op b.x, a.y op b.y};                                        \
  }                                                                         \
  template <bool B>                                                         \
  Half<B>& operator op## = (Half<B> & a, std::type_identity_t<Half<B>> b) { \
    return a = a op b;                                                      \
  }                                                                         \
  template <bool B>                                                         \
  Half2<B>& operator op## = (Half2<B> & a, Half2<B> b) {                    \
    return a = a op b;                                                      \
  }                                                                         \
  template <bool B>                                                         \
  Half<B> name(Half<B> a, Half<B> b) {                                      \
    return a op b;                                                          \
  }                                                                         \
  template <bool B>                                                         \
  Half2<B> name##2(Half2<B> a, Half2<B> b) {                                \
    return a op b;                                                          \
  }
KCTS_HALF_OPERATOR(+, __hadd)
KCTS_HALF_OPERATOR(-, __hsub)
KCTS_HALF_OPERATOR(*, __hmul)
KCTS_HALF_OPERATOR(/, __hdiv)
#undef KCTS_HALF_OPERATOR

#define KCTS_HALF_BINARY(Result, name, result) \
  template <bool B>                            \
  Result name(Half<B> a, Half<B> b) {          \
    return result;                             \
  }
KCTS_HALF_BINARY(bool, __heq, a == b)
KCTS_HALF_BINARY(bool, __hne, kcts_is_amd ? a != b : islessgreater(float{a}, float{b}))
KCTS_HALF_BINARY(bool, __hlt, a < b)
KCTS_HALF_BINARY(bool, __hle, a <= b)
KCTS_HALF_BINARY(bool, __hgt, a > b)
KCTS_HALF_BINARY(bool, __hge, a >= b)
KCTS_HALF_BINARY(Half<B>, __hmax, fmaxf(a, b))
KCTS_HALF_BINARY(Half<B>, __hmin, fminf(a, b))
#undef KCTS_HALF_BINARY

template <bool B>
Half<B> __hfma(Half<B> a, Half<B> b, Half<B> c) {
  // The product is exact. Where the sum is not, its error moves it off a tie.
  const double product = double{a} * double{b};
  const double sum = product + double{c};
  const double addend = sum - product;
  const double error = (product - (sum - addend)) + (double{c} - addend);
  const bool is_odd = (__double_as_longlong(sum) & 1) != 0;
  return error == 0 || !isfinite(sum) || is_odd ? sum : nextafter(sum, error * HUGE_VAL);
}
template <bool B>
Half2<B> __hfma2(Half2<B> a, Half2<B> b, Half2<B> c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <bool B>
Half2<B> __hmax2(Half2<B> a, Half2<B> b) {
  return {__hmax(a.x, b.x), __hmax(a.y, b.y)};
}
template <bool B>
Half2<B> __hmin2(Half2<B> a, Half2<B> b) {
  return {__hmin(a.x, b.x), __hmin(a.y, b.y)};
}
template <bool B>
Half<B> __hneg(Half<B> a) {
  return -a;
}
template <bool B>
Half<B> __habs(Half<B> a) {
  return Half<B>::from_bits(a.bits & 0x7FFF);
}
template <bool B>
Half2<B> __habs2(Half2<B> a) {
  return {__habs(a.x), __habs(a.y)};
}
template <bool B>
bool __hisnan(Half<B> a) {
  return isnan(float{a});
}
template <bool B>
float __low2float(Half2<B> a) {
  return a.x;
}
template <bool B>
float __high2float(Half2<B> a) {
  return a.y;
}

}  // namespace kcts::emu

using __half = kcts::emu::Half<false>;
using __half2 = kcts::emu::Half2<false>;
using half = __half;
using half2 = __half2;
using __nv_bfloat16 = kcts::emu::Half<true>;
using __nv_bfloat162 = kcts::emu::Half2<true>;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;
using hip_bfloat16 = __nv_bfloat16;

#define KCTS_HALF_CONVERSIONS(name, One, Two)                                    \
  inline One __float2##name(float x) { return x; }                               \
  inline One __float2##name##_rn(float x) { return x; }                          \
  inline One __double2##name(double x) { return x; }                             \
  inline One __int2##name##_rn(int x) { return x; }                              \
  inline float __##name##2float(One x) { return x; }                             \
  inline unsigned short __##name##_as_ushort(One x) { return x.bits; }           \
  inline short __##name##_as_short(One x) { return static_cast<short>(x.bits); } \
  inline One __ushort_as_##name(unsigned short x) { return One::from_bits(x); }  \
  inline One __short_as_##name(short x) { return One::from_bits(x); }            \
  inline Two make_##name##2(One x, One y) { return {x, y}; }                     \
  inline Two __halves2##name##2(One x, One y) { return {x, y}; }                 \
  inline Two __##name##2##name##2(One x) { return {x, x}; }                      \
  inline Two __float2##name##2_rn(float x) { return {x, x}; }                    \
  inline Two __floats2##name##2_rn(float x, float y) { return {x, y}; }          \
  inline Two __float22##name##2_rn(float2 v) { return {v.x, v.y}; }              \
  inline float2 __##name##22float2(Two v) { return {v.x, v.y}; }                 \
  inline One __low2##name(Two v) { return v.x; }                                 \
  inline One __high2##name(Two v) { return v.y; }
KCTS_HALF_CONVERSIONS(half, __half, __half2)
KCTS_HALF_CONVERSIONS(bfloat16, __nv_bfloat16, __nv_bfloat162)
#undef KCTS_HALF_CONVERSIONS
// NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming,bugprone-reserved-identifier)
