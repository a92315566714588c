#include "device/kernels/softmax.cuh"

namespace kcts::kernels::jagged_softmax_backward {

struct Args {
  SoftmaxColumns columns;
  View grad_output;
  View output;
  View grad_input;
};

KCTS_KERNEL void jagged_softmax_backward_kernel(const Args args) {
  for_each_softmax_column(args.columns, [&](int64_t first, int64_t end, int64_t col) {
    float dot = 0;
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      dot += load(args.grad_output, row, col) * load(args.output, row, col);
    }
    dot = sum_over_block(dot);
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      store(args.grad_input, row, col,
            (load(args.grad_output, row, col) - dot) * load(args.output, row, col));
    }
  });
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args{softmax_columns(host), host.view("grad_output"), host.view("output"),
                  host.view("grad_input")};
  KCTS_LAUNCH(host, jagged_softmax_backward_kernel, args, softmax_grid(host, args.columns),
              {kSoftmaxBlock});
}

KCTS_IMPLEMENT("jagged_softmax_backward", launch);
#endif

}  // namespace kcts::kernels::jagged_softmax_backward
