// Any text is refused with InputError, or is a case that survives a round trip and can be built.
#include <cstdlib>

#include "cases/families/problem.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<kcts::Case> cases;
  try {
    cases = kcts::parse_case_lines({reinterpret_cast<const char*>(data), size}, "input");
  } catch (const kcts::InputError&) {
    return 0;
  }
  for (const kcts::Case& c : cases) {
    if (kcts::Case::parse(c.text()).all() != c.all()) std::abort();
  }
  return 0;
}
