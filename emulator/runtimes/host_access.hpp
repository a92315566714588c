// The host's copies and fills, which are checked as a kernel's accesses are.
#pragma once

#include <cstddef>

namespace kcts::emu {

/// A program's call of a runtime's function.
struct HostCall {
  const char* name;
  const void* return_address;
};

/// Makes a range ready for the host to use. False, after a finding, if it is in device memory that
/// has been freed, or runs out of it.
bool prepare_for_host(const HostCall& call, const void* address, size_t bytes, bool writing);

/// Setting a whole allocation takes no memory. False as above.
bool set_from_host(const HostCall& call, void* address, std::byte value, size_t bytes);

}  // namespace kcts::emu
