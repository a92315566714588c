#include "device/kernels/softmax.cuh"

namespace kcts::kernels::jagged_softmax {

struct Args {
  SoftmaxColumns columns;
  View values;
  View output;
};

KCTS_KERNEL void jagged_softmax_kernel(const Args args) {
  for_each_softmax_column(args.columns, [&](int64_t first, int64_t end, int64_t col) {
    float largest = -largest_of(Type::f32);
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      largest = fmaxf(largest, load(args.values, row, col));
    }
    largest = block_max(largest);
    // A column of nothing but -infinity has a total of 0, and so gives NaN, as it must.
    float total = 0;
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      total += expf(load(args.values, row, col) - largest);
    }
    total = sum_over_block(total);
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      store(args.output, row, col, __fdiv_rn(expf(load(args.values, row, col) - largest), total));
    }
  });
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args{softmax_columns(host), host.view("values"), host.view("output")};
  KCTS_LAUNCH(host, jagged_softmax_kernel, args, softmax_grid(host, args.columns), {kSoftmaxBlock});
}

KCTS_IMPLEMENT("jagged_softmax", launch);
#endif

}  // namespace kcts::kernels::jagged_softmax
