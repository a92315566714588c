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

}  // namespace kcts::emu
