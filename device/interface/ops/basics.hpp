// What the launchers and the kernels of the basics tier agree on. Their tensors are dense.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::basics {

/// Data that takes no load.
KCTS_INLINE uint32_t marker(uint32_t i) {
  const uint32_t spread = (i + 1) * 2654435761U;
  return spread ^ spread >> 15;
}

constexpr int kStaticBytes = 48 << 10;

struct Accesses {
  const char* x;
  char* y;
  uint32_t count;
  uint32_t width;
  uint32_t threads;
};

/// The last of basic_arguments_kernel's arguments, after 32 bytes of numbers.
struct Tail {
  uint8_t bytes[2048 - 32];
};

struct Places {
  uint32_t* block;
  uint32_t* thread;
  uint32_t* sizes;
  uint32_t grid[3];  // from z to x
  uint32_t threads[3];
};

struct Rounds {
  uint32_t* y;
  uint32_t* slots;  // null for shared memory
  uint32_t rounds;
  bool within_wave;
};

enum class Shuffle : uint8_t { broadcast, index, up, down, butterfly };
enum class Vote : uint8_t { ballot, any, all };

// clang-format off
enum class Atomic : uint8_t {
  add, sub, min, max, umin, umax, bit_and, bit_or, bit_xor, inc, dec, exch, cas, cas_loop
};
// clang-format on

struct Updates {
  const char* start;
  const char* x;
  char* end;
  char* old;
  uint32_t slots;
  uint32_t bytes;  // of a slot
  Type type;
  Atomic kind;
};

struct Conversion {
  const char* x;
  char* y;
  uint32_t quads;
  Type from;
  Type to;
};

/// A row of a or b has 32 bytes in every instruction.
struct Tiles {
  const uint8_t* a;
  const uint8_t* b;
  const float* c;
  float* d;
  bool a_is_e5m2;
  bool b_is_e5m2;
};

}  // namespace kcts::kernels::basics
