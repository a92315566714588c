#include "device/backends/cuda_driver.hpp"

#include <dlfcn.h>

#include "support/error.hpp"

namespace kcts::cuda_driver {
namespace {

void* library() {
  static void* const loaded = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  return loaded;
}

}  // namespace

bool is_installed() { return library() != nullptr; }

void* symbol(const char* name) {
  if (!is_installed()) throw RunError("there is no NVIDIA driver (libcuda.so.1)");
  void* found = dlsym(library(), name);
  if (found == nullptr)
    throw RunError(fmt::format("the NVIDIA driver is too old: it lacks {}", name));
  return found;
}

std::string error_text(CUresult result) {
  const char* text = nullptr;
  KCTS_CU(cuGetErrorString)(result, &text);
  return fmt::format("{} (CUDA error {})", text == nullptr ? "unknown" : text,
                     static_cast<int>(result));
}

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS) throw RunError(fmt::format("{}: {}", call, error_text(result)));
}

}  // namespace kcts::cuda_driver
