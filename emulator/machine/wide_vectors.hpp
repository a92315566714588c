// Loops over lanes are built for AVX2 too, and chosen as the program runs.
#pragma once

#ifdef __x86_64__
#define KCTS_WIDE_VECTORS [[gnu::target("avx2,bmi,bmi2,fma,f16c")]]
#else
#define KCTS_WIDE_VECTORS
#endif

namespace kcts::emu {

/// Whether this processor runs functions that are marked KCTS_WIDE_VECTORS.
inline bool has_wide_vectors() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi2");
#else
  return true;
#endif
}

inline const bool kHasWideVectors = has_wide_vectors();

template <auto kLoop, class... Arguments>
KCTS_WIDE_VECTORS [[gnu::flatten]] auto call_wide(Arguments... arguments) {
  return kLoop(arguments...);
}

/// Calls the build of a function that suits this processor.
template <auto kLoop, class... Arguments>
auto in_wide_vectors(Arguments... arguments) {
  return kHasWideVectors ? call_wide<kLoop>(arguments...) : kLoop(arguments...);
}

}  // namespace kcts::emu
