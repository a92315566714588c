// The kernels of `kcts probe`, as the host sees them.
#pragma once

#include <cstdint>

namespace kcts::probe {

/// Words that one block of kFactsThreads reads and writes.
struct Facts {
  float to_convert[2];  // given: 1, and a value far past any e4m3
  float subnormal;      // given

  uint32_t lanes;
  uint32_t built_for;  // __CUDA_ARCH__ / 10, or 0
  uint32_t converts_fp8;
  uint32_t converted[2];
  uint32_t has_fp8_mfma;
  uint32_t wmma;          // 3 or 4 for RDNA3's or RDNA4's, or 0
  uint32_t has_unit[2];   // for FP8, and for f16
  uint32_t pair_sums[2];  // of f16 and of bf16: each thread adds (1, 2), if the instruction exists
  float atomic_sum;       // of `subnormal` alone
  float doubled;          // `subnormal`, by a multiplication
};

inline constexpr int kFactsThreads = 64;
inline constexpr int kDepth = 128;

/// One output of a chain of matrix instructions. Operands are the bits of e5m2 or of f16.
struct Dot {
  uint16_t a[kDepth];
  uint16_t b[kDepth];
  float sum;  // before, and then after
};

struct Args {
  void* data;  // the Facts, a Dot for each block, or a word that the last thread sets
  uint32_t last_block[3];
  uint32_t last_thread[3];
  uint32_t shared_words;
};

/// Hopper's FP8 unit is reached by wgmma alone, in blocks of kWgmmaThreads.
enum class Kernel : uint8_t { facts, reach, fp8_dot, f16_dot, wgmma_dot };

inline constexpr int kWgmmaThreads = 128;

}  // namespace kcts::probe
