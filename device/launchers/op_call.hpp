#pragma once

#include <kcts/plugin.h>

#include "device/interface/native_paths.hpp"
#include "device/interface/views.hpp"

namespace kcts {

/// One call of an op, as a plug-in gets it: its operands, its attributes, and how it has gone.
class OpCall {
 public:
  explicit OpCall(const kcts_call* call) : call_(call) {}

  [[nodiscard]] const kcts_target& target() const { return *call_->target; }
  /// False if --without names it. The chip may lack it even so.
  [[nodiscard]] bool may_use(NativePath path) const {
    return kcts_is_without(call_->target, kNativePathNames[static_cast<int>(path)]) == 0;
  }

  [[nodiscard]] bool is(const char* attribute, const char* value) const {
    return kcts_attribute_is(call_, attribute, value) != 0;
  }
  /// Empty if the op has no such attribute.
  [[nodiscard]] const char* word(const char* attribute) const;
  [[nodiscard]] float real(const char* attribute) const;
  /// A real is rounded toward zero, and is 0 if it is out of range.
  [[nodiscard]] int64_t integer(const char* attribute) const;
  [[nodiscard]] Type type(const char* attribute) const;

  /// An input or output; `member` numbers one of a list. Its view is all zeros if it is absent.
  [[nodiscard]] View view(const char* name, int member = -1) const;
  [[nodiscard]] bool has(const char* name) const { return tensor(name) != nullptr; }
  [[nodiscard]] int members(const char* list) const {
    return static_cast<int>(kcts_count_members(call_, list));
  }
  [[nodiscard]] int rank(const char* name, int member = -1) const {
    return kcts_find_member(call_, name, member)->ndim;
  }
  /// For the axes that a View does not hold.
  [[nodiscard]] int64_t size(const char* name, int axis) const { return tensor(name)->shape[axis]; }
  [[nodiscard]] int64_t stride(const char* name, int axis) const {
    return tensor(name)->strides[axis];
  }

  [[nodiscard]] kcts_status status() const { return status_; }
  /// Declines a valid call.
  void unsupported(const char* why);
  /// Fails the test case.
  void fail(const char* why);

 protected:
  static int bytes_of(Type type);

  const kcts_call* call_;
  kcts_status status_ = KCTS_OK;

 private:
  [[nodiscard]] const DLTensor* tensor(const char* name) const {
    return kcts_find_tensor(call_, name);
  }
};

}  // namespace kcts
