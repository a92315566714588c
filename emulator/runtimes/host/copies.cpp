#include "emulator/runtimes/host/copies.hpp"

#include <cstring>

#include "emulator/machine/deferred_copy.hpp"
#include "emulator/runtimes/context.hpp"

namespace kcts::emu::host {
namespace {

bool is_empty(Extent extent) {
  return extent.row_bytes == 0 || extent.rows == 0 || extent.slices == 0;
}

bool rows_fit(const Rows& side, Extent extent) {
  return extent.rows * extent.slices == 1 || side.pitch >= extent.row_bytes;
}

void expect_side(const Rows& side, Extent extent) {
  expect(side.start != nullptr && (extent.slices == 1 || side.rows_in_slice >= extent.rows));
}

void expect_placed(const Rows& side, const std::byte* row) {
  const Region* region = side.must_be_on_device ? Region::at(row) : nullptr;
  expect(!side.must_be_on_device || (region != nullptr && region->space == Region::Space::global));
}

std::byte* ready_row(const Rows& side, size_t number, Extent extent, bool writing) {
  std::byte* row = side.at(0, number % extent.rows, number / extent.rows);
  expect_placed(side, row);
  if (!prepare_for_host(current_call(), row, extent.row_bytes, writing))
    refuse_call(Error::invalid_value);
  return row;
}

}  // namespace

// Rows go from the last, so that an overrun is refused before anything changes.
Work copying(Rows to, Rows from, Extent extent) {
  if (is_empty(extent)) return [] {};
  expect(rows_fit(to, extent) && rows_fit(from, extent), Error::invalid_pitch);
  expect_side(to, extent);
  expect_side(from, extent);
  return [=] {
    if (Context::current().machine.may_sample && extent.rows * extent.slices == 1 &&
        try_deferring_copy(to.at(0, 0, 0), from.at(0, 0, 0), extent.row_bytes)) {
      return;
    }
    for (size_t row = extent.rows * extent.slices; row-- > 0;) {
      const std::byte* source = ready_row(from, row, extent, false);
      std::memmove(ready_row(to, row, extent, true), source, extent.row_bytes);
    }
  };
}

Work filling(Rows to, uint32_t value, size_t value_bytes, Extent extent) {
  if (is_empty(extent)) return [] {};
  to.must_be_on_device = true;
  expect_side(to, extent);
  expect(rows_fit(to, extent) && (value_bytes == 1 || value_bytes == 2 || value_bytes == 4) &&
         (reinterpret_cast<uintptr_t>(to.start) | to.pitch) % value_bytes == 0);
  return [=] {
    for (size_t number = extent.rows * extent.slices; number-- > 0;) {
      if (value_bytes > 1 && value != 0) {
        std::byte* row = ready_row(to, number, extent, true);
        for (size_t i = 0; i < extent.row_bytes; i += value_bytes)
          std::memcpy(row + i, &value, value_bytes);
        continue;
      }
      std::byte* row = to.at(0, number % extent.rows, number / extent.rows);
      expect_placed(to, row);
      if (!set_from_host(current_call(), row, static_cast<std::byte>(value), extent.row_bytes))
        refuse_call(Error::invalid_value);
    }
  };
}

}  // namespace kcts::emu::host
