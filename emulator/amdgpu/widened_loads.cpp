#include "emulator/amdgpu/widened_loads.hpp"

#include <fmt/core.h>

#include "emulator/amdgpu/wavefront.hpp"
#include "emulator/machine/wording.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr size_t kWordBytes = 4;

/// How many of these bytes come before the end of the region, if that has the first.
size_t bytes_inside(const Region* region, const std::byte* first, size_t bytes) {
  if (region == nullptr || !region->holds(first, 1)) return 0;
  return std::min<size_t>(bytes, region->end - first);
}

}  // namespace

size_t global_bytes_inside(const Wavefront& wave, const std::byte* first, size_t bytes) {
  if (wave.executor.observers.is_inside(first, bytes)) return bytes;
  return bytes_inside(Region::at(first), first, bytes);
}

size_t bytes_before_widening(const Wavefront& wave, const Footprint& load) {
  const size_t bytes = load.bytes;
  const std::byte* first = load.places[std::countr_zero(load.lanes)];
  if (first != load.places[std::bit_width(load.lanes) - 1] || bytes < kWordBytes ||
      !std::has_single_bit(bytes) ||
      (reinterpret_cast<uintptr_t>(first) & (std::min<size_t>(bytes, 8) - 1)) != 0) {
    return bytes;
  }
  const size_t inside = load.in_lds != 0
                            ? bytes_inside(&wave.block.shared.region_at(0), first, bytes)
                            : global_bytes_inside(wave, first, bytes);
  // One lane alone is no sign that a load is uniform. It is often the last of an odd count.
  const bool may_have_doubled = bytes == kWordBytes && !std::has_single_bit(load.lanes);
  if (inside == bytes || inside <= (may_have_doubled ? 0 : bytes / 2)) return bytes;
  bool is_uniform = true;
  for_each_lane(load.lanes, [&](int lane) { is_uniform &= load.places[lane] == first; });
  return is_uniform ? inside : bytes;
}

Taint origin_past_end(const Wavefront& wave, const std::byte* first, size_t bytes) {
  return kDerived | wave.executor.origins.at(wave.pc, Kind::out_of_bounds, [&] {
    const Region* region = Region::at(first);
    if (region == nullptr) return std::string("it was read from outside device memory");
    return fmt::format("it comes from the {}, which has {} bytes",
                       describe(AccessKind::read, bytes, *region, first),
                       region->end - region->first);
  });
}

}  // namespace kcts::emu::amdgpu
