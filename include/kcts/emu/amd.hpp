// AMD's FP8 and matrix instructions, as Clang spells them. Using one on an architecture that lacks
// it fails the case.
#pragma once

#include <kcts/emu/conversions.hpp>
#include <kcts/emu/threads.hpp>

namespace kcts::emu {

using Float4 = float __attribute__((vector_size(16)));

/// Each lane of a whole wave gives 8 numbers of a row of A and 8 of a column of B.
Float4 mfma_16x16x32(Site site, bool a_is_bf8, bool b_is_bf8, uint64_t a, uint64_t b, Float4 sums,
                     int broadcast_size, int broadcast_block, int lane_pattern);

/// What one lane gives to a WMMA of 16x16x16 with sums in f32.
struct WmmaLane {
  uint64_t a[4];
  uint64_t b[4];
  float sums[8];
};

/// Every lane of a wave of 32 calls it, and gets new sums.
void wmma_16x16x16(Site site, AmdWmma generation, minifloat::Spec a_spec, minifloat::Spec b_spec,
                   WmmaLane& lane);

/// The operands are any vectors of `kBytes`. The sums come back by reference, because compilers
/// warn of returning 32 bytes without AVX.
template <AmdWmma kGeneration, size_t kBytes, class Operand, class Sums>
KCTS_INLINE const Sums& wmma(Site site, minifloat::Spec a_spec, minifloat::Spec b_spec,
                             const Operand& a, const Operand& b, const Sums& c, Sums&& d = Sums{}) {
  static_assert(sizeof(Operand) == kBytes && sizeof(Sums) == sizeof(WmmaLane::sums));
  WmmaLane lane{};
  __builtin_memcpy(lane.a, &a, kBytes);
  __builtin_memcpy(lane.b, &b, kBytes);
  __builtin_memcpy(lane.sums, &c, sizeof c);
  wmma_16x16x16(site, kGeneration, a_spec, b_spec, lane);
  __builtin_memcpy(&d, lane.sums, sizeof d);
  return d;
}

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

#define KCTS_WMMA(generation, bytes, a_spec, b_spec, ...)                                    \
  (+::kcts::emu::wmma<::kcts::emu::AmdWmma::generation, bytes>(KCTS_MEETING, a_spec, b_spec, \
                                                               __VA_ARGS__))
#define KCTS_WMMA_B16(generation, bytes, type, ...) \
  KCTS_WMMA(generation, bytes, ::kcts::minifloat::type(), ::kcts::minifloat::type(), __VA_ARGS__)
#define KCTS_WMMA_FP8(a_is_bf8, b_is_bf8, ...) \
  KCTS_WMMA(rdna4, 8, KCTS_AMD_SPEC(a_is_bf8), KCTS_AMD_SPEC(b_is_bf8), __VA_ARGS__)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(...) KCTS_WMMA_B16(rdna3, 32, f16, __VA_ARGS__)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(...) KCTS_WMMA_B16(rdna3, 32, bf16, __VA_ARGS__)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(...) \
  KCTS_WMMA_B16(rdna4, 16, f16, __VA_ARGS__)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(...) \
  KCTS_WMMA_B16(rdna4, 16, bf16, __VA_ARGS__)
#define __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(...) \
  KCTS_WMMA_FP8(false, false, __VA_ARGS__)
#define __builtin_amdgcn_wmma_f32_16x16x16_fp8_bf8_w32_gfx12(...) \
  KCTS_WMMA_FP8(false, true, __VA_ARGS__)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf8_fp8_w32_gfx12(...) \
  KCTS_WMMA_FP8(true, false, __VA_ARGS__)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf8_bf8_w32_gfx12(...) \
  KCTS_WMMA_FP8(true, true, __VA_ARGS__)
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
