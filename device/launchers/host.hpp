#pragma once

#include "device/interface/any_rank.hpp"
#include "device/interface/exports.hpp"
#include "device/launchers/kernel_set.hpp"
#include "device/launchers/op_call.hpp"

namespace kcts {

struct Extent {
  int64_t x = 1;
  int64_t y = 1;
  int64_t z = 1;
};

/// What CUDA puts between <<< and >>>.
struct Geometry {
  Extent grid;
  Extent block;
  size_t shared_bytes = 0;
};

/// A kernel's name, and the place where a launcher gives it, which reports show.
struct KernelName {
  KernelName(const char* name, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : name(name), file(file), line(line) {}

  const char* name;
  const char* file;
  int line;
};

/// What a launcher works with. It reaches the runner only through the plug-in ABI.
/// After a failure, later launches do nothing and `status` says so.
class Host : public OpCall {
 public:
  Host(const kcts_call* call, const KernelSet& kernels) : OpCall(call), kernels_(kernels) {}
  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // These take a tensor of any rank as a matrix. Where its strides do not allow that, they give a
  // dense copy, which for an output `finish` copies back.

  /// The axes before `split` make the rows, and the others the columns. -1 is the last axis.
  View matrix(const char* name, int split, int member = -1);
  /// All the elements as one row.
  View vector(const char* name) { return matrix(name, 0); }
  [[nodiscard]] kernels::Axes axes(const char* name, int member = -1) const;
  /// A dense copy of the elements that lie as `axes` say, from the first of `tensor` on.
  View packed(const View& tensor, const kernels::Axes& axes);
  /// Comes after the launcher.
  kcts_status finish();

  /// A dense, poisoned matrix that lives until the call is over.
  View scratch(Type type, int64_t rows, int64_t cols);
  /// Host memory for `count` structs that lives until the call is over.
  template <class T>
  T* table(int count) {
    return static_cast<T*>(host_bytes(count * sizeof(T)));
  }
  /// A read-only copy on the device.
  template <class T>
  const T* upload(const T* data, int count) {
    return static_cast<const T*>(upload_bytes(data, count * sizeof(T)));
  }

  /// As many of the `wanted` blocks as every limit allows. Kernels loop over the rest.
  [[nodiscard]] Extent capped(Extent wanted, int64_t block_threads) const;

  /// Launches a kernel that KCTS_EXPORT has named. The call fails unless each argument has exactly
  /// its parameter's type. An empty grid launches nothing.
  template <class... Arguments>
  void launch(KernelName kernel, const Geometry& geometry, const Arguments&... arguments) {
    start_exported(kernel, geometry, {argument_for(arguments)...},
                   {{&typeid(Arguments), sizeof(Arguments)}...});
  }

  /// Whether kernels run as they were compiled for a GPU, be it real or emulated.
  [[nodiscard]] bool runs_compiled_code() const;
  /// Launches a kernel that exists only as compiled code. Nothing checks the arguments' types.
  template <class... Arguments>
  void launch_from(const kcts_image* images, KernelName kernel, const Geometry& geometry,
                   const Arguments&... arguments) {
    start(images, nullptr, kernel, geometry, {argument_for(arguments)...});
  }

 private:
  struct Tables;
  using ArgumentList = std::initializer_list<kcts_argument>;

  template <class T>
  static kcts_argument argument_for(const T& value) {
    return {static_cast<const void*>(&value), sizeof(T), alignof(T)};
  }

  void start_exported(KernelName kernel, const Geometry& geometry, ArgumentList arguments,
                      std::initializer_list<ValueType> types);
  void start(const kcts_image* images, ThreadEntry emulated, KernelName kernel,
             const Geometry& geometry, ArgumentList arguments);
  void pack(kernels::Packing packing);
  Tables& tables();
  void* host_bytes(size_t bytes);
  const void* upload_bytes(const void* data, size_t bytes);

  KernelSet kernels_;
  // Not a container, whose header would slow the build of every launcher.
  Tables* tables_ = nullptr;
};

}  // namespace kcts
