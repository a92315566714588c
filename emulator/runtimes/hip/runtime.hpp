// The stand-ins for libamdhip64. They declare what they need of HIP's types, since no one header
// serves every release. A handle is `void*`, and an enumeration is `int`.
#pragma once

#include <kcts/emu/core.hpp>

#include "emulator/runtimes/hip/release.hpp"
#include "emulator/runtimes/host/calls.hpp"

namespace kcts::emu::hip {

using namespace host;

/// hipError_t.
using Status = int;

/// An error becomes the thread's last. Before ROCm 7, so does a success.
Status call(Body body, Needs needs = Needs::working_device,
            const char* function = __builtin_FUNCTION(),
            const void* return_address = __builtin_return_address(0));

/// For what the compiler's own code calls, which leaves the last error as it is.
Status call_quietly(Body body, const char* function = __builtin_FUNCTION());

/// The body of each function that the stand-in lacks.
Status refuse_missing(const char* function, const void* return_address);

/// The context that stands for all of them.
void* primary_context();

/// What the program has set as hipLimitStackSize; 0 if nothing.
extern size_t requested_stack_bytes;

/// hipMemLocation.
struct Location {
  static constexpr int kDevice = 1;

  int type;
  int id;
};

/// hipExtent.
struct Size3 {
  size_t x;
  size_t y;
  size_t z;
};

/// hipPitchedPtr.
struct Pitched {
  void* start;
  size_t pitch;
  size_t width;
  size_t rows;
};

}  // namespace kcts::emu::hip
