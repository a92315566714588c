#include "device/interface/ops/index_add.hpp"
#include "device/launchers/add_along.hpp"

namespace kcts::kernels::index_add {

using add_along::Args;
using add_along::Axis;

/// The index list, repeated along the other axes of `src`.
static View broadcast_index(const Args& args) {
  const auto stride = [&](Axis axis) { return axis == args.axis ? args.index.col_stride : 0; };
  return {args.index.data,    args.src.batches,      args.src.rows,
          args.src.cols,      stride(Axis::batches), stride(Axis::rows),
          stride(Axis::cols), args.index.bytes,      args.index.type};
}

static void launch(Host& host) {
  if (host.rank("dst") > 3) {
    Axes index = host.axes("src");
    for (int64_t axis = 0; axis < index.count; ++axis)
      index.strides[axis] = axis == host.integer("dim") ? host.view("index").col_stride : 0;
    return add_along::add_in_any_rank(host, index);
  }
  add_along::run(host, [&](Args args) {
    args.index = broadcast_index(args);
    if (args.sums.bytes != 2 || args.sums.col_stride != 1 || args.axis == Axis::cols) {
      return add_elements(host, args);
    }
    host.launch("index_add_words_kernel",
                {running_sums::tiles_of(host, words_of(args.src)), {kBlock}}, args);
  });
}

KCTS_IMPLEMENT("index_add", launch);

}  // namespace kcts::kernels::index_add
