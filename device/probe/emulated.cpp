#include "device/probe/emulated.hpp"

#include "emulator/machine/matrix_unit.hpp"
#include "emulator/runtimes/context.hpp"

namespace kcts::probe::emulated {

Instructions instructions() {
  const Architecture& arch = emu::Context::current().machine.arch;
  return {arch.fp8 != "none", arch.packed_atomic_f16, arch.packed_atomic_bf16};
}

uint32_t to_e4m3(float value) {
  const Architecture& arch = emu::Context::current().machine.arch;
  return narrow(value, arch.fp8 == "fnuz" ? minifloat::e4m3fnuz() : minifloat::e4m3fn(),
                arch.fp8_saturates ? minifloat::Clamp::all : minifloat::Clamp::none);
}

float dot(const Dot& operands, bool is_fp8) {
  const Architecture& arch = emu::Context::current().machine.arch;
  const minifloat::Spec spec = !is_fp8              ? minifloat::f16()
                               : arch.fp8 == "fnuz" ? minifloat::e5m2fnuz()
                                                    : minifloat::e5m2();
  std::vector<emu::Product> products;
  products.reserve(kDepth);
  for (int k = 0; k < kDepth; ++k) {
    products.push_back(
        product_of(emu::factor_of(operands.a[k], spec), emu::factor_of(operands.b[k], spec), k));
  }
  return emu::accumulate(is_fp8 ? arch.fp8_accumulator : arch.b16_accumulator, products, kDepth,
                         operands.sum);
}

}  // namespace kcts::probe::emulated
