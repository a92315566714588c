// The functions of libamdhip64 that only make a value.
#include <kcts/minifloat.hpp>

namespace {

/// hipChannelFormatDesc.
struct ChannelFormat {
  int x, y, z, w;
  int kind;
};

}  // namespace

extern "C" {

ChannelFormat hipCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {x, y, z, w, kind};
}

// Before Clang 15, host code calls these for _Float16.
float __gnu_h2f_ieee(uint16_t bits) { return kcts::minifloat::widen(bits, kcts::minifloat::f16()); }

uint16_t __gnu_f2h_ieee(float value) {
  return kcts::minifloat::narrow(value, kcts::minifloat::f16());
}
}
