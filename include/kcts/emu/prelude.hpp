// Included ahead of every emulated source file, as nvcc includes cuda_runtime.h.
#pragma once

#define KCTS_EMULATED 1  // NOLINT(modernize-macro-to-enum): #ifdef tests it

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names

// The C and C++ libraries' headers must be read before the macros below exist.
#include <cassert>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <kcts/emu/amd.hpp>
#include <kcts/emu/atomics.hpp>
#include <kcts/emu/launch.hpp>
#include <kcts/emu/math.hpp>
#include <kcts/emu/paths.hpp>
#include <kcts/emu/runtime.hpp>
#include <kcts/emu/threads.hpp>

// A kernel is known by its address, so it must not be cloned.
#ifdef __clang__
#define KCTS_NO_CLONES __attribute__((noinline))
#else
#define KCTS_NO_CLONES __attribute__((noinline, noclone))
#endif

#define __global__ KCTS_MARK(kcts_kernel_mark) KCTS_NO_CLONES
#define __device__ KCTS_MARK(kcts_device_mark)
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...) KCTS_MARK(kcts_bounds_mark(__VA_ARGS__))
#define __align__(bytes) __attribute__((aligned(bytes)))
#ifndef __clang__
#define __builtin_assume(...) static_cast<void>(0)
#endif

// `__shared__` and `__noinline__` are left to the rewriter, as are calls of memcpy and memset,
// and the marks. Tools that read the source without it, such as linters, get plain C++.
#ifdef KCTS_NO_REWRITE
#define __shared__ thread_local
#define KCTS_MARK(...)
#else
#define KCTS_MARK(...) __VA_ARGS__
#endif

// Older Clangs copy structs by plain calls, and count on the sanitizer's library to intercept them.
#if defined(__clang__) && __clang_major__ < 16
__asm__(".set memcpy, __tsan_memcpy\n.set memmove, __tsan_memmove\n.set memset, __tsan_memset");
#endif

#define KCTS_REFUSE(name) (::kcts::emu::not_modelled(#name, KCTS_SITE), 0)
#define __match_any_sync(...) KCTS_REFUSE(__match_any_sync)
#define __match_all_sync(...) KCTS_REFUSE(__match_all_sync)

#ifdef KCTS_EMU_ARCH
inline const bool kcts_emu_arch_selected = (kcts::emu::select(KCTS_EMU_ARCH, KCTS_EMU_SEED), true);
#endif

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
