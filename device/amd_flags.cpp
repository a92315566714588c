// kcts-amd-flags ARCH OUT [PROFILE]...: writes the table's facts about an AMD architecture as
// compiler options.
#include <fmt/core.h>

#include <fstream>

#include "sources/amd_macros.hpp"

int main(int argc,
         char** argv) {  // NOLINT(bugprone-exception-escape): a build step, which may abort
  if (argc < 3) return 2;
  kcts::Architectures table;
  for (int i = 3; i < argc; ++i) table.add_file(argv[i]);
  // One that is not listed gets the portable paths.
  const kcts::Architecture arch =
      table.all().contains(argv[1]) ? table.find(argv[1]) : kcts::Architecture();
  std::ofstream options(argv[2]);
  for (const auto& [name, value] : kcts::amd_macros(arch))
    options << fmt::format("'-D{}={}'\n", name, value);
  return options.flush() ? 0 : 1;
}
