// Undefined values may be loaded and copied freely. They are reported where they matter.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "emulator/machine/machine.hpp"

namespace kcts::emu {

/// 0 for a defined value. Otherwise its low bits number the origin.
using Taint = uint8_t;

inline constexpr Taint kUnwrittenMemory = 1;  // until a load gives it an origin
inline constexpr Taint kUnwrittenRegister = 2;
/// Set once a value cannot be a struct's padding, as something was computed from it.
inline constexpr Taint kDerived = 0x80;

/// Bytes that a lane may touch, and their taints. Global memory has none.
struct Reached {
  std::byte* bytes;
  Taint* taints;
};

/// How undefined sources make a result undefined.
enum class Flow : uint8_t {
  computed,  // if any is
  cancels,   // likewise, unless the first was computed from the second: (a + b) - b, in a scan
  moved,     // if any is, but it is still a plain copy: mov, shifts, and changes of width
  merged,    // only if all that are not constants are: and, prmt, lop3, packing
  inserted,  // only if all are, even constants: or and bfi, which set a bit-field
  packed,    // likewise, but it is computed: two values converted into one register
};

/// Where a launch's undefined values came from.
class Origins {
 public:
  void clear() { origins_.clear(); }
  /// One for each instruction. `what` is like "a read of shared tile, which ...".
  Taint at(const void* pc, Kind kind, const std::function<std::string()>& what);
  /// The running thread, at `pc`, has `use` for the value: "decides a branch", and the like.
  void report(Machine& machine, Taint taint, const char* use, const void* pc) const;

 private:
  struct Origin {
    const void* pc;
    Kind kind;
    std::string what;
  };

  std::vector<Origin> origins_;
};

}  // namespace kcts::emu
