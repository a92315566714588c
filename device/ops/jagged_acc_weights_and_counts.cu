#include "device/kernels/offsets.cuh"

namespace kcts::kernels::jagged_acc_weights_and_counts {

struct Args {
  View weights;
  View reverse_indices;
  View output;
};

KCTS_KERNEL void zero_weights_and_counts_kernel(const View output) {
  for (int64_t at = first_thread(); at < 2 * output.rows; at += all_threads()) {
    store_bits(output, at / 2, at % 2, 0);
  }
}

KCTS_KERNEL void add_weights_and_counts_kernel(const Args args) {
  for (int64_t i = first_thread(); i < args.weights.cols; i += all_threads()) {
    const int64_t row = load_index(args.reverse_indices, i);
    atomicAdd(reinterpret_cast<float*>(address_of(args.output, row, 0)), load(args.weights, 0, i));
    atomicAdd(reinterpret_cast<float*>(address_of(args.output, row, 1)), 1.0F);
  }
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args{host.view("weights"), host.view("reverse_indices"), host.view("output")};
  KCTS_LAUNCH(host, zero_weights_and_counts_kernel, args.output,
              grid_of_threads(host, 2 * args.output.rows), {kBlock});
  KCTS_LAUNCH(host, add_weights_and_counts_kernel, args, grid_of_threads(host, args.weights.cols),
              {kBlock});
}

KCTS_IMPLEMENT("jagged_acc_weights_and_counts", launch);
#endif

}  // namespace kcts::kernels::jagged_acc_weights_and_counts
