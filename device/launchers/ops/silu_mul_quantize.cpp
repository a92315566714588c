#include "device/launchers/quantizer.hpp"

namespace kcts::kernels::silu_mul_quantize {

static void launch(Host& host) {
  const auto operand = [&](const char* name) {
    return host.has("counts") ? host.view(name) : host.matrix(name, -1);
  };
  const View x = operand("x");
  const Quantizer z = quantizer_of(host, operand("q"), operand("scale_inv"));
  host.launch("silu_mul_quantize_kernel", geometry_of(host, z, x.batches), x, host.view("counts"),
              z);
}

KCTS_IMPLEMENT("silu_mul_quantize", launch, KCTS_ANY_RECIPE ",scale_type=*,rank=*");

}  // namespace kcts::kernels::silu_mul_quantize
