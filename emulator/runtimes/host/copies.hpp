// Copies and fills of up to three dimensions.
#pragma once

#include "emulator/runtimes/host/streams.hpp"

#pragma GCC visibility push(default)

namespace kcts::emu::host {

struct Extent {
  size_t row_bytes;
  size_t rows = 1;
  size_t slices = 1;
};

/// One side of a copy.
struct Rows {
  const void* start;
  bool must_be_on_device = false;
  size_t pitch = 0;
  size_t rows_in_slice = 0;

  [[nodiscard]] std::byte* at(size_t byte, size_t row, size_t slice) const {
    return static_cast<std::byte*>(const_cast<void*>(start)) + byte +
           (slice * rows_in_slice + row) * pitch;
  }
  [[nodiscard]] Rows from(size_t byte, size_t row, size_t slice) const {
    return {at(byte, row, slice), must_be_on_device, pitch, rows_in_slice};
  }
};

Work copying(Rows to, Rows from, Extent extent);
/// With the low `value_bytes` of `value`.
Work filling(Rows to, uint32_t value, size_t value_bytes, Extent extent);

}  // namespace kcts::emu::host

#pragma GCC visibility pop
