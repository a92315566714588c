#include "emulator/runtimes/host_access.hpp"

#include <fmt/core.h>

#include <cstring>

#include "emulator/machine/deferred_copy.hpp"
#include "emulator/machine/wording.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/source/source_lines.hpp"

namespace kcts::emu {

bool prepare_for_host(const HostCall& call, const void* address, size_t bytes, bool writing) {
  const auto* byte = static_cast<const std::byte*>(address);
  Region* region = Region::at(address);
  if (region == nullptr || bytes == 0) return true;
  Machine& machine = Context::current().machine;
  const bool is_input = region->read_only && !region->is_variable;  // the host may set a constant
  if (!region->holds(byte, bytes) || (writing && is_input)) {
    machine.fail_call(
        call.name, region->is_freed ? Kind::use_after_free : Kind::out_of_bounds,
        fmt::format("the host's {}, which has {}",
                    describe(writing ? AccessKind::write : AccessKind::read, bytes, *region, byte),
                    region->is_freed ? "been freed"
                                     : fmt::format("{} bytes{}", region->end - region->first,
                                                   is_input ? " and is an input" : "")),
        source_line(call.return_address));
    return false;
  }
  constexpr size_t kMostBytesInSample = size_t{1} << 30;
  if (machine.may_sample && bytes > kMostBytesInSample) {
    machine.fail_call(
        call.name, Kind::not_modelled,
        fmt::format(
            "the emulator does not model the host's use of {} bytes of {} in a sampled case", bytes,
            region->name),
        source_line(call.return_address));
    return false;
  }
  // The host would depend on what blocks that were left out should have written.
  if (region->partial && !writing) machine.stopped = true;
  region->may_hold_pointers |= writing;
  region->back(byte, bytes);
  return true;
}

bool set_from_host(const HostCall& call, void* address, std::byte value, size_t bytes) {
  Region* region = Region::at(address);
  if (region != nullptr && !region->read_only && !region->is_freed && region->first == address &&
      static_cast<size_t>(region->end - region->first) == bytes) {
    region->refill(value);
    return true;
  }
  if (Context::current().machine.may_sample && bytes >= kLeastDeferredBytes && region != nullptr &&
      !region->read_only && region->holds(static_cast<std::byte*>(address), bytes)) {
    defer_fill(*region, static_cast<std::byte*>(address), value, bytes);
    return true;
  }
  if (!prepare_for_host(call, address, bytes, true)) return false;
  std::memset(address, static_cast<int>(value), bytes);
  return true;
}

}  // namespace kcts::emu
