#include "device/interface/ops/scaled_grouped_mm.hpp"
#include "device/launchers/grouped_product.hpp"

namespace kcts::kernels::scaled_grouped_mm {

static void launch(Host& host) {
  const Args args{product_of(host), host.view("scale_a"), host.view("scale_b")};
  const Extent grid = product_grid(host, args.product);
  if (host.rank("scale_a") == host.rank("a")) {
    host.launch("scaled_grouped_mm_blockwise_kernel", {grid, {kBlock}}, args);
    return;
  }
  const Type type = args.product.a.type;
  const char* flavour = type == Type::e4m3fn || type == Type::e5m2 ? "ocp" : "fnuz";
  if (host.target().fp8_mfma != 0 && strcmp(host.target().matrix_fp8, flavour) == 0) {
    host.launch("scaled_grouped_mm_mfma_kernel", {grid, {kBlock}}, args);
    return;
  }
  host.launch("scaled_grouped_mm_kernel", {grid, {kBlock}}, args);
}

KCTS_IMPLEMENT("scaled_grouped_mm", launch);

}  // namespace kcts::kernels::scaled_grouped_mm
