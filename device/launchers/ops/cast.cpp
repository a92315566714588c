#include "device/interface/ops/cast.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::cast {

static bool takes_vectors(const View& view) {
  return is_contiguous(view) && is_aligned(view.data, int64_t{kVector} * view.bytes);
}

static void launch(Host& host) {
  Args args{host.matrix("x", -1), host.matrix("y", -1), Clamp::none};
  if (args.y.bytes == 1 && host.is("saturation", "all")) args.clamp = Clamp::all;
  if (args.y.bytes == 1 && host.is("saturation", "finite")) args.clamp = Clamp::finite;
  if (takes_vectors(args.x) && takes_vectors(args.y)) {
    const int64_t vectors = ceil_div(args.x.rows * args.x.cols, kVector);
    host.launch("cast_vector_kernel", {grid_of_threads(host, vectors), {kBlock}}, args);
    return;
  }
  const int64_t block = args.x.cols <= 64 ? 64 : kBlock;
  const Extent grid = host.capped({ceil_div(args.x.cols, block), args.x.rows}, block);
  host.launch("cast_strided_kernel", {grid, {block}}, args);
}

KCTS_IMPLEMENT("cast", launch);

}  // namespace kcts::kernels::cast
