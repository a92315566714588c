// All the twins as one library, since most of the time to compile each goes on its headers.
#include <hip/hip_runtime.h>

#include "tests/ptx/programs/twins.cuh"

// NOLINTBEGIN(bugprone-suspicious-include)
namespace address {
#include "tests/ptx/programs/address_twins.cu"
}
namespace hand_over {
#include "tests/emulator/hand_over_twins.cu"
}
namespace memory {
#include "tests/emulator/memory_twins.cu"
}
namespace path {
#include "tests/emulator/path_twins.cu"
}
namespace lockstep {
#include "lockstep_twins.cu"
}
namespace flag {
#include "flag_twins.cu"
}
// NOLINTEND(bugprone-suspicious-include)

/// Null past the last.
extern "C" const Twins* twins_at(size_t index) {
  static const std::vector<Twins> all = [] {
    std::vector<Twins> found;
    for (const auto& family :
         {address::address_twins(), hand_over::hand_over_twins(), memory::memory_twins(),
          path::path_twins(), lockstep::lockstep_twins(), flag::flag_twins()}) {
      found.insert(found.end(), family.begin(), family.end());
    }
    return found;
  }();
  return index < all.size() ? &all[index] : nullptr;
}
