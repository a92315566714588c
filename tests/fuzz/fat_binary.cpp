// Any bytes are refused with InputError, or give entries that lie within them.
#include "emulator/runtimes/fat_binary.hpp"

#include <tuple>

#include "support/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    for (const auto& entry : kcts::emu::read_fat_binary(std::as_bytes(std::span(data, size))))
      std::ignore = entry.name() + entry.text();
  } catch (const kcts::InputError&) {
    return 0;
  }
  return 0;
}
