// HIP's descriptions of work, which both streams and graphs take.
#pragma once

#include "emulator/runtimes/hip/runtime.hpp"
#include "emulator/runtimes/host/copies.hpp"
#include "emulator/runtimes/host/launches.hpp"

namespace kcts::emu::hip {

/// hipMemcpy3DParms.
struct Copy3D {
  struct Side {
    const void* array;
    Size3 position;
    Pitched memory;
  };

  Side from;
  Side to;
  Size3 size;
  int direction;
};

inline Rows rows_of(const Pitched& memory) {
  return {memory.start, false, memory.pitch, memory.rows};
}

/// `direction` is a hipMemcpyKind.
Work directed(Rows to, Rows from, Extent extent, int direction);
Work copying_3d(const Copy3D& copy);
Work to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset, int direction);
Work from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, int direction);

/// `kernel` is a hipFunction_t, or the host's stub.
Function& kernel_of(const void* kernel);
/// The arguments are either at the addresses in `each`, or packed in the buffer that `extra` names.
Work launch_of(const void* kernel, LaunchShape shape, void** each, void** extra = nullptr);

}  // namespace kcts::emu::hip
