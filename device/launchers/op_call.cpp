#include "device/launchers/op_call.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

namespace kcts {
namespace {

struct TypeEntry {
  std::string_view name;
  int code;
  int bits;
};

/// In the order of Type.
constexpr std::array<TypeEntry, 12> kTypes = {{{"f32", kDLFloat, 32},
                                               {"f16", kDLFloat, 16},
                                               {"bf16", kDLBfloat, 16},
                                               {"e4m3fn", KCTS_DL_E4M3FN, 8},
                                               {"e5m2", KCTS_DL_E5M2, 8},
                                               {"e4m3fnuz", KCTS_DL_E4M3FNUZ, 8},
                                               {"e5m2fnuz", KCTS_DL_E5M2FNUZ, 8},
                                               {"e8m0", KCTS_DL_E8M0, 8},
                                               {"e2m1", KCTS_DL_E2M1, 8},
                                               {"i32", kDLInt, 32},
                                               {"i64", kDLInt, 64},
                                               {"u8", kDLUInt, 8}}};

template <class Matches>
Type find_type(Matches matches) {
  return static_cast<Type>(std::find_if(kTypes.begin(), kTypes.end(), matches) - kTypes.begin());
}

}  // namespace

const char* OpCall::word(const char* attribute) const {
  const char* value = kcts_find_attribute(call_, attribute);
  return value == nullptr ? "" : value;
}

float OpCall::real(const char* attribute) const {
  return static_cast<float>(std::strtod(word(attribute), nullptr));
}

int64_t OpCall::integer(const char* attribute) const {
  const double value = std::strtod(word(attribute), nullptr);
  return std::fabs(value) < 0x1p63 ? static_cast<int64_t>(value) : 0;
}

Type OpCall::type(const char* attribute) const {
  return find_type([&](const TypeEntry& entry) { return entry.name == word(attribute); });
}

View OpCall::view(const char* name, int member) const {
  const DLTensor* tensor = kcts_find_member(call_, name, member);
  if (tensor == nullptr) return {};
  const auto size = [&](int back) {
    return back <= tensor->ndim ? tensor->shape[tensor->ndim - back] : 1;
  };
  const auto stride = [&](int back) {
    return back <= tensor->ndim ? tensor->strides[tensor->ndim - back] : 0;
  };
  const int bits = tensor->dtype.bits * tensor->dtype.lanes;
  return {static_cast<char*>(tensor->data) + tensor->byte_offset,
          size(3),
          size(2),
          size(1),
          stride(3),
          stride(2),
          stride(1),
          bits / 8,
          find_type([&](const TypeEntry& entry) {
            return entry.code == tensor->dtype.code && entry.bits == bits;
          })};
}

int OpCall::bytes_of(Type type) { return kTypes.at(static_cast<size_t>(type)).bits / 8; }

void OpCall::unsupported(const char* why) {
  call_->explain(call_, why);
  status_ = KCTS_UNSUPPORTED;
}

void OpCall::fail(const char* why) {
  call_->explain(call_, why);
  status_ = KCTS_ERROR;
}

}  // namespace kcts
