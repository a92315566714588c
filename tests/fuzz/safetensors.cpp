// Any bytes are refused with InputError, or give tensors that lie within them.
#include "runners/engine/tensors/safetensors.hpp"

#include <algorithm>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::shared_ptr<const std::byte> bytes(reinterpret_cast<const std::byte*>(data),
                                               [](const std::byte*) {});
  try {
    for (const auto& [name, tensor] : kcts::parse_safetensors(bytes, size).tensors) {
      std::vector<std::byte> copy(tensor.bytes());
      tensor.copy_to(copy.data(), 0, tensor.size());
    }
  } catch (const kcts::InputError&) {
    return 0;
  }
  return 0;
}
