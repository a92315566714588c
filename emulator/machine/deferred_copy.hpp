// Copies in a large case, where most of a tensor never gets its contents.
#pragma once

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

/// Strides are in bytes.
struct CopiedAxis {
  int64_t size;
  int64_t to_stride;
  int64_t from_stride;
};

struct StridedCopy {
  std::byte* to;
  const std::byte* from;
  int64_t element_bytes;
  /// Outermost first. In the destination, one step along an axis passes all of those after it.
  std::vector<CopiedAxis> axes;
};

/// Each page of `to` gets what `from` holds now, when the page is first touched.
void defer_copy(Region& to, const Region& from, const StridedCopy& copy);
void defer_fill(Region& region, const std::byte* first, std::byte value, size_t bytes);

/// A smaller copy or fill is quicker made at once.
inline constexpr size_t kLeastDeferredBytes = size_t{1} << 25;

/// Defers a copy of bytes if it is long, valid, between two regions, and of known bytes alone.
bool try_deferring_copy(void* to, const void* from, size_t bytes);

}  // namespace kcts::emu
