// Reads bytes that may be cut short.
#pragma once

#include <cstring>
#include <span>

#include "support/error.hpp"

namespace kcts::emu::amdgpu {

using Bytes = std::span<const std::byte>;

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Refuses a part that does not lie within `whole`. `what` is like "its table of sections".
inline Bytes part_of(Bytes whole, uint64_t offset, uint64_t count, const char* what) {
  if (offset > whole.size() || count > whole.size() - offset)
    refuse("it ends before {} does", what);
  return whole.subspan(offset, count);
}

template <class Value>
Value read_at(Bytes whole, uint64_t offset, const char* what) {
  Value value;
  std::memcpy(static_cast<void*>(&value), part_of(whole, offset, sizeof value, what).data(),
              sizeof value);
  return value;
}

}  // namespace kcts::emu::amdgpu
