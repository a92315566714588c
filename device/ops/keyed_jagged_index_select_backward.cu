#include "device/kernels/picked_segments.cuh"
#include "device/kernels/rows.cuh"
#include "device/kernels/running_sums.cuh"

namespace kcts::kernels::keyed_jagged_index_select_backward {

struct Args {
  picked_segments::Selection selection;
  View grad;
  View sums;
};

KCTS_KERNEL void keyed_scatter_add_kernel(const Args args) {
  for (int64_t i = first_thread(); i < args.grad.cols; i += all_threads()) {
    atomic_add_to(args.sums, source_of(args.selection, i), load(args.grad, 0, i));
  }
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const auto sums = running_sums::begin_sums(host, host.view("grad_input"));
  const Args args = {picked_segments::select_segments(host, host.integer("batch_size")),
                     host.view("grad"), sums.running};
  KCTS_LAUNCH(host, keyed_scatter_add_kernel, args, flat_grid(host, args.grad.cols), {kBlock});
  finish_sums(host, sums);
}

KCTS_IMPLEMENT("keyed_jagged_index_select_backward", launch);
#endif

}  // namespace kcts::kernels::keyed_jagged_index_select_backward
