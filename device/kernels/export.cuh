// `KCTS_EXPORT(name);` follows each kernel, and lets launchers find it by that name.
#pragma once

#ifdef KCTS_EMULATED

#include <utility>

#include "device/interface/exports.hpp"

namespace kcts::kernels {

template <auto kKernel, class Signature = decltype(kKernel)>
struct Export;

template <auto kKernel, class... Parameters>
struct Export<kKernel, void (*)(Parameters...)> {
  static bool as(const char* fault, const char* name, const char* file) {
    return export_kernel(fault, name, file, run_thread,
                         {{&typeid(Parameters), sizeof(Parameters)}...});
  }

 private:
  static constexpr size_t offset_of(size_t index) {
    const size_t sizes[] = {sizeof(Parameters)...};
    const size_t alignments[] = {alignof(Parameters)...};
    size_t offset = 0;
    for (size_t i = 1; i <= index; ++i) {
      offset = (offset + sizes[i - 1] + alignments[i] - 1) / alignments[i] * alignments[i];
    }
    return offset;
  }

  template <size_t kIndex>
  static constexpr size_t kOffset = offset_of(kIndex);

  // Fetching the arguments is no access of the kernel's, so the emulator does not check it.
  template <size_t... kIndices>
  __attribute__((no_sanitize("thread", "alignment"))) static void call(
      const char* arguments, std::index_sequence<kIndices...>) {
    kKernel(*reinterpret_cast<const Parameters*>(arguments + kOffset<kIndices>)...);
  }

  __attribute__((no_sanitize("thread", "alignment"))) static void run_thread(
      const void* arguments) {
    call(static_cast<const char*>(arguments), std::index_sequence_for<Parameters...>());
  }
};

}  // namespace kcts::kernels

#define KCTS_EXPORT(kernel)                \
  static const bool kernel##_is_exported = \
      ::kcts::kernels::Export<kernel>::as(KCTS_FAULT, #kernel, __FILE__)

#else

// A GPU's driver finds kernels by name itself.
#define KCTS_EXPORT(kernel) static_assert(true)

#endif
