// kcts-amd-flags ARCH OUT [PROFILE]...: writes the table's facts about an AMD architecture as
// compiler options.
#include <fmt/core.h>

#include <fstream>

#include "arch/architectures.hpp"

int main(int argc,
         char** argv) {  // NOLINT(bugprone-exception-escape): a build step, which may abort
  if (argc < 3) return 2;
  kcts::Architectures table;
  for (int i = 3; i < argc; ++i) table.add_file(argv[i]);
  // One that is not listed gets the portable paths.
  const kcts::Architecture arch =
      table.all().contains(argv[1]) ? table.find(argv[1]) : kcts::Architecture();
  std::ofstream options(argv[2]);
  if (arch.fp8 != "none") options << fmt::format("'-DKCTS_AMD_FP8=\"{}\"'\n", arch.fp8);
  if (arch.fp8_mfma) options << "-DKCTS_HAS_FP8_MFMA\n";
  if (arch.packed_atomic_f16) options << "-DKCTS_AMD_PACKED_ATOMIC_F16\n";
  if (arch.packed_atomic_bf16) options << "-DKCTS_AMD_PACKED_ATOMIC_BF16\n";
  return options.flush() ? 0 : 1;
}
