// What the launchers of the suite's kernels use. It reaches the runner only through the plug-in
// ABI.
#pragma once

#include <cstddef>

#include "device/kernels/registry.hpp"
#include "device/kernels/views.hpp"

namespace kcts {

struct Extent {
  int64_t x = 1;
  int64_t y = 1;
};

/// One call of an op. After a failure, later launches do nothing and `status` says so.
class Host {
 public:
  explicit Host(const kcts_call* call) : call_(call) {}

  [[nodiscard]] const kcts_target& target() const { return *call_->target; }
  [[nodiscard]] kcts_status status() const { return status_; }

  [[nodiscard]] bool is(const char* attribute, const char* value) const;
  [[nodiscard]] float real(const char* attribute) const;
  [[nodiscard]] int64_t integer(const char* attribute) const;
  [[nodiscard]] Type type(const char* attribute) const;

  /// An input or output; `member` numbers one of a list. Its view is all zeros if it is absent.
  [[nodiscard]] View view(const char* name, int member = -1) const;
  [[nodiscard]] int rank(const char* name) const;
  /// For the axes that a View does not hold.
  [[nodiscard]] int64_t size(const char* name, int axis) const {
    return find(name, -1)->shape[axis];
  }
  [[nodiscard]] int64_t stride(const char* name, int axis) const {
    return find(name, -1)->strides[axis];
  }
  [[nodiscard]] bool has(const char* name, int member = -1) const {
    return find(name, member) != nullptr;
  }
  [[nodiscard]] int members(const char* list) const;

  /// A dense, poisoned matrix that lives until the call is over.
  View scratch(Type type, int64_t rows, int64_t cols);
  /// Host memory for `count` structs that lives until the call is over, and a device copy of them.
  template <class T>
  T* table(int count) {
    return static_cast<T*>(host_bytes(count * sizeof(T)));
  }
  template <class T>
  const T* upload(const T* data, int count) {
    return static_cast<const T*>(upload_bytes(data, count * sizeof(T)));
  }

  /// As many of the `wanted` blocks as every limit allows. Kernels loop over the rest.
  [[nodiscard]] Extent capped(Extent wanted, int64_t block_threads) const;

  /// Use KCTS_LAUNCH. An empty grid launches nothing.
  void launch(kcts_launch launch, Extent grid, Extent block, size_t shared_bytes = 0);

  void unsupported(const char* why);

  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

 private:
  [[nodiscard]] const DLTensor* find(const char* name, int member) const;
  [[nodiscard]] const char* word(const char* attribute) const;
  void* host_bytes(size_t bytes);
  const void* upload_bytes(const void* data, size_t bytes);

  const kcts_call* call_;
  kcts_status status_ = KCTS_OK;
  struct Tables;
  Tables* tables_ =
      nullptr;  // not a container: kernels' files, of which there are many, stay light
};

template <class Args>
Args argument_of(void (*kernel)(Args));

/// Naming this has a closure run once, before main.
template <class Closure>
inline const bool kRanAtStart = Closure()();

}  // namespace kcts

// Faulty kernels may hang or write out of bounds, so they are built for the emulator alone.
#ifdef KCTS_FAULT
#define KCTS_IMAGES nullptr
#else
#define KCTS_FAULT ""
#define KCTS_IMAGES ::kcts::builtin_images()
#endif

/// KCTS_LAUNCH(host, kernel, args, grid, block[, shared_bytes])
#define KCTS_LAUNCH(host, kernel, args, ...)                                                    \
  do {                                                                                          \
    using KernelArgs = decltype(argument_of(kernel));                                           \
    const auto enrol = [] { return register_kernel(KCTS_FAULT, #kernel, sizeof(KernelArgs)); }; \
    static_cast<void>(kRanAtStart<std::remove_const_t<decltype(enrol)>>);                       \
    const KernelArgs& argument = args;                                                          \
    const auto emulated = [](const void* bytes) {                                               \
      kernel(*static_cast<const KernelArgs*>(bytes));                                           \
    };                                                                                          \
    (host).launch({sizeof(kcts_launch),                                                         \
                   #kernel,                                                                     \
                   KCTS_IMAGES,                                                                 \
                   emulated,                                                                    \
                   __FILE__,                                                                    \
                   __LINE__,                                                                    \
                   {},                                                                          \
                   {},                                                                          \
                   0,                                                                           \
                   &argument,                                                                   \
                   sizeof argument,                                                             \
                   nullptr,                                                                     \
                   0},                                                                          \
                  __VA_ARGS__);                                                                 \
  } while (false)

/// Registers `launcher(Host&)` as the suite's implementation of `op`.
#define KCTS_IMPLEMENT(op, launcher)                                       \
  static const bool kRegistered =                                          \
      ::kcts::register_builtin(KCTS_FAULT, op, [](const kcts_call* call) { \
        ::kcts::Host host(call);                                           \
        launcher(host);                                                    \
        return host.status();                                              \
      })
