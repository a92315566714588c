// What Clang 22 needs to use device libraries that lack a chip's constants, and old headers.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): ROCm's names
#if defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif

#ifdef __HIP_DEVICE_COMPILE__
#define CONSTANT extern "C" __attribute__((constant, used)) const
#ifdef __gfx90a__
CONSTANT int __oclc_ISA_version = 9010;
#else
CONSTANT int __oclc_ISA_version = __AMDGCN_WAVEFRONT_SIZE == 32 ? 11000 : 9402;
#endif
CONSTANT int __oclc_ABI_version = 600;
CONSTANT bool __oclc_wavefrontsize64 = __AMDGCN_WAVEFRONT_SIZE == 64;
CONSTANT bool __oclc_correctly_rounded_sqrt32 = true;
CONSTANT bool __oclc_daz_opt = false;
CONSTANT bool __oclc_finite_only_opt = false;
CONSTANT bool __oclc_unsafe_math_opt = false;
#undef CONSTANT
#endif
// NOLINTEND(bugprone-reserved-identifier)
