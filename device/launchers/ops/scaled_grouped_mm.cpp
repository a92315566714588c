#include "device/interface/ops/scaled_grouped_mm.hpp"
#include "device/launchers/scaled_product.hpp"

namespace kcts::kernels::scaled_grouped_mm {

static ScaledProduct in_general(Host& host, const Product& p) {
  const auto of_sums = [&](const char* name, const char* operand, int64_t lines) {
    const View scales = host.view(name);
    if (has_one_element(scales)) return table_of(scales, 0, 0);
    if (host.rank(name) == 2) return table_of(scales, scales.row_stride, scales.col_stride);
    if (host.rank(operand) == 3) return table_of(scales, scales.col_stride, 0);
    const int64_t lines_of_group = p.split == Split::depth ? lines : 0;
    return table_of(scales, lines_of_group * scales.col_stride, scales.col_stride);
  };
  return scaled_product_of(host, p, host.rank("scale_a") == host.rank("a"), of_sums);
}

static void launch(Host& host) {
  const Args args{product_of(host), host.view("scale_a"), host.view("scale_b")};
  const Extent grid = product_grid(host, args.product);
  if (!is_rowwise(host)) {
    host.launch("scaled_grouped_mm_general_kernel", {grid, {kBlock}},
                in_general(host, args.product));
    return;
  }
  const Type type = args.product.a.type;
  const char* flavour = type == Type::e4m3fn || type == Type::e5m2 ? "ocp" : "fnuz";
  const bool is_native = strcmp(host.target().matrix_fp8, flavour) == 0;
  if (is_native && host.target().fp8_mfma != 0)
    return host.launch("scaled_grouped_mm_mfma_kernel", {grid, {kBlock}}, args);
  if (is_native && host.target().fp8_wmma != 0)
    return host.launch("scaled_grouped_mm_wmma_kernel", {grid, {kBlock}}, args);
  host.launch("scaled_grouped_mm_kernel", {grid, {kBlock}}, args);
}

KCTS_IMPLEMENT(
    "scaled_grouped_mm", launch,
    "scaling=*,to=*,scale_block=*,swizzle=*,bias=*,with_alpha=*,as_bytes=*,axes=*,scales=*");

}  // namespace kcts::kernels::scaled_grouped_mm
