#pragma once

#include "arch/architectures.hpp"

namespace kcts {

/// The names and values of the macros that tell kernels what an AMD architecture has.
inline std::map<std::string, std::string> amd_macros(const Architecture& arch) {
  std::map<std::string, std::string> macros;
  if (arch.fp8 != "none") macros["KCTS_AMD_FP8"] = '"' + arch.fp8 + '"';
  if (arch.fp8_mfma) macros["KCTS_HAS_FP8_MFMA"] = '1';
  if (arch.packed_atomic_f16) macros["KCTS_AMD_PACKED_ATOMIC_F16"] = '1';
  if (arch.packed_atomic_bf16) macros["KCTS_AMD_PACKED_ATOMIC_BF16"] = '1';
  return macros;
}

}  // namespace kcts
