// Arithmetic intrinsics, as CUDA and HIP spell them. The fast approximations are exact here.
#pragma once

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,modernize-deprecated-headers)

#include <math.h>  // unlike <cmath>, puts the float overloads in the global namespace

#include <cstdint>
#include <type_traits>

// Constant during a launch, as warpSize is.
extern "C" const bool kcts_is_amd __asm__("kcts_emu_is_amd");

// A GPU's minimum and maximum drop any NaN, and put -0 below +0. The C library's give NaN for a
// signalling one, and either zero.
// NOLINTBEGIN(misc-redundant-expression,bugprone-std-namespace-modification): a != a means NaN
template <class A, class B>
  requires std::is_arithmetic_v<A> && std::is_arithmetic_v<B>
constexpr std::common_type_t<A, B> min(A a, B b) {
  using T = std::common_type_t<A, B>;
  if constexpr (std::is_floating_point_v<T>) {
    if (T(a) == T(b)) return __builtin_copysign(1, T(a)) < 0 ? T(a) : T(b);
  }
  return T(b) < T(a) || a != a ? T(b) : T(a);
}

template <class A, class B>
  requires std::is_arithmetic_v<A> && std::is_arithmetic_v<B>
constexpr std::common_type_t<A, B> max(A a, B b) {
  using T = std::common_type_t<A, B>;
  if constexpr (std::is_floating_point_v<T>) {
    if (T(a) == T(b)) return __builtin_copysign(1, T(a)) < 0 ? T(b) : T(a);
  }
  return T(a) < T(b) || a != a ? T(b) : T(a);
}

// An integer counts as a double, and a 16-bit float as a float.
template <class T>
using KctsReal = std::conditional_t<std::is_integral_v<T>, double,
                                    std::conditional_t<std::is_class_v<T>, float, T>>;

template <class A, class B>
constexpr auto kcts_fmin(A a, B b) {
  return ::min(KctsReal<A>(a), KctsReal<B>(b));
}
template <class A, class B>
constexpr auto kcts_fmax(A a, B b) {
  return ::max(KctsReal<A>(a), KctsReal<B>(b));
}
inline float kcts_fminf(float a, float b) { return min(a, b); }
inline float kcts_fmaxf(float a, float b) { return max(a, b); }
namespace std {  // for those who write std::fmaxf
using ::kcts_fmax;
using ::kcts_fmaxf;
using ::kcts_fmin;
using ::kcts_fminf;
}  // namespace std
#define fmin kcts_fmin
#define fmax kcts_fmax
#define fminf kcts_fminf
#define fmaxf kcts_fmaxf
// NOLINTEND(misc-redundant-expression,bugprone-std-namespace-modification)

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
// NVIDIA multiplies by the reciprocal, which is flushed to zero where it is subnormal.
inline float __fdividef(float a, float b) {
  return !kcts_is_amd && fabsf(b) > 0x1p126F ? a * copysignf(0, b) : a / b;
}
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float rsqrtf(float x) { return static_cast<float>(1 / sqrt(double{x})); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
// Both vendors' instructions saturate, and give 0 for NaN.
inline int __float2int_rz(float x) {
  if (fabsf(x) < 0x1p31F) return static_cast<int>(x);
  return x > 0 ? INT32_MAX : x < 0 ? INT32_MIN : 0;
}
inline int __float2int_rn(float x) { return __float2int_rz(rintf(x)); }
// NVIDIA goes through the logarithm of `x`.
inline float kcts_fast_powf(float x, float y) {
  const bool has_no_value = x < 0 || isnan(y * log2f(x));
  return !kcts_is_amd && has_no_value ? NAN : powf(x, y);
}
inline float __int2float_rn(int x) { return static_cast<float>(x); }
// The C library declares these names for its own use, so they cannot be functions.
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __powf kcts_fast_powf
#define __sinf sinf
#define __cosf cosf

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (uint64_t{a} * b) >> 32; }

inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed |= ((x >> bit) & 1) << (31 - bit);
  return reversed;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i)
    result |= ((bytes >> (8 * ((selector >> (4 * i)) & 7))) & 0xFF) << (8 * i);
  return result;
}

template <class T>
__attribute__((always_inline)) inline T __ldg(const T* address) {
  return *address;
}

// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,modernize-deprecated-headers)
