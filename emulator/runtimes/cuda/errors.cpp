#include "emulator/runtimes/cuda/errors.hpp"

#include "emulator/runtimes/host/calls.hpp"

namespace kcts::emu::cuda {

const char* error_name(int code) {
  for (const ErrorName& entry : error_names()) {
    if (entry.code == code) return entry.name;
  }
  return nullptr;
}

const char* error_text(int code) {
  if (code == static_cast<int>(host::Error::no_device)) return "no CUDA-capable device is detected";
  if (code == static_cast<int>(host::Error::invalid_code)) return "a PTX JIT compilation failed";
  const char* words = host::usual_words(code);
  return words == nullptr || error_name(code) == nullptr ? error_name(code) : words;
}

}  // namespace kcts::emu::cuda
