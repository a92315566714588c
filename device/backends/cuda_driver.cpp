#include "device/backends/cuda_driver.hpp"

#include <dlfcn.h>

#include "support/error.hpp"
#include "support/loaded_libraries.hpp"

namespace kcts::cuda_driver {
namespace {

struct Driver {
  void* library = nullptr;
  std::string trouble;  // why one that is installed did not load
};

const Driver& driver() {
  static const Driver loaded = []() -> Driver {
    if (void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)) return {library, ""};
    return {nullptr, trouble_loading("libcuda.so.1")};
  }();
  return loaded;
}

}  // namespace

bool is_installed() { return driver().library != nullptr || !driver().trouble.empty(); }

void* symbol(const char* name) {
  if (!is_installed()) throw RunError("there is no NVIDIA driver (libcuda.so.1)");
  if (driver().library == nullptr)
    throw RunError("the NVIDIA driver does not load: " + driver().trouble);
  void* found = dlsym(driver().library, name);
  if (found == nullptr)
    throw RunError(fmt::format("the NVIDIA driver is too old: it lacks {}", name));
  return found;
}

std::string error_text(CUresult result) {
  const char* text = nullptr;
  // A driver that lacks even this must not hide the error's number.
  if (dlsym(driver().library, "cuGetErrorString") != nullptr)
    KCTS_CU(cuGetErrorString)(result, &text);
  std::string message = fmt::format("{} (CUDA error {})", text == nullptr ? "unknown" : text,
                                    static_cast<int>(result));
  if (result != CUDA_ERROR_UNSUPPORTED_PTX_VERSION) return message;
  return fmt::format(
      "{}. The driver is older than the toolkit that built the kernels; kcts was built with CUDA "
      "{}.{}. Update the driver, or add this GPU's architecture to CMAKE_CUDA_ARCHITECTURES",
      message, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
}

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS) throw RunError(fmt::format("{}: {}", call, error_text(result)));
}

}  // namespace kcts::cuda_driver
