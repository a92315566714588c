// AMD's FP8 instructions, as Clang spells them. Using one on an architecture that lacks it fails
// the case.
#pragma once

#include <kcts/emu/conversions.hpp>
#include <kcts/emu/threads.hpp>

namespace kcts::emu {

using Float4 = float __attribute__((vector_size(16)));

/// Each lane of a whole wave gives 8 numbers of a row of A and 8 of a column of B.
Float4 mfma_16x16x32(Site site, bool a_is_bf8, bool b_is_bf8, uint64_t a, uint64_t b, Float4 sums,
                     int broadcast_size, int broadcast_block, int lane_pattern);

}  // namespace kcts::emu

// Constant during a launch, as warpSize is.
extern "C" const kcts::emu::AmdFeatures kcts_amd_features __asm__("kcts_emu_amd_features");

namespace kcts::emu {

KCTS_INLINE minifloat::Spec amd_spec(Site site, bool is_bf8) {
  if (kcts_amd_features.fp8 == AmdFp8::none)
    trap("an FP8 instruction that this architecture lacks", site);
  if (kcts_amd_features.fp8 == AmdFp8::fnuz)
    return is_bf8 ? minifloat::e5m2fnuz() : minifloat::e4m3fnuz();
  return is_bf8 ? minifloat::e5m2() : minifloat::e4m3fn();
}

/// On the architectures of the table, an overflow gives NaN, or infinity where the format has one.
KCTS_INLINE int pack_fp8(minifloat::Spec spec, float first, float second, unsigned old, bool high) {
  const auto clamp =
      kcts_amd_features.fp8_saturates ? minifloat::Clamp::all : minifloat::Clamp::none;
  const unsigned pair = chip_narrow(first, spec, clamp) | chip_narrow(second, spec, clamp) << 8;
  return static_cast<int>(high ? (old & 0xFFFF) | pair << 16 : (old & 0xFFFF0000) | pair);
}

}  // namespace kcts::emu

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): Clang's names
#define KCTS_AMD_SPEC(is_bf8) ::kcts::emu::amd_spec(KCTS_SITE, is_bf8)
#define __builtin_amdgcn_cvt_pk_fp8_f32(...) \
  ::kcts::emu::pack_fp8(KCTS_AMD_SPEC(false), __VA_ARGS__)
#define __builtin_amdgcn_cvt_pk_bf8_f32(...) ::kcts::emu::pack_fp8(KCTS_AMD_SPEC(true), __VA_ARGS__)
#define __builtin_amdgcn_cvt_f32_fp8(word, byte) \
  ::kcts::emu::chip_widen((word) >> 8 * (byte) & 0xFF, KCTS_AMD_SPEC(false))
#define __builtin_amdgcn_cvt_f32_bf8(word, byte) \
  ::kcts::emu::chip_widen((word) >> 8 * (byte) & 0xFF, KCTS_AMD_SPEC(true))

#define KCTS_MFMA(...) ::kcts::emu::mfma_16x16x32(KCTS_MEETING, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(...) KCTS_MFMA(false, false, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x32_fp8_bf8(...) KCTS_MFMA(false, true, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x32_bf8_fp8(...) KCTS_MFMA(true, false, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x32_bf8_bf8(...) KCTS_MFMA(true, true, __VA_ARGS__)
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
