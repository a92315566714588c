#include "device/kernels/picked_segments.cuh"

namespace kcts::kernels::keyed_jagged_index_select {

struct Args {
  picked_segments::Selection selection;
  View values;
  View output;
  View weights;  // may be absent
  View output_weights;
};

static __device__ __forceinline__ void copy_element(const View& from, int64_t source,
                                                    const View& to, int64_t i) {
  if (to.bytes == 8) {
    *reinterpret_cast<int64_t*>(address_of(to, 0, i)) = load_index(from, source);
  } else {
    store_bits(to, 0, i, load_bits(from, 0, source));
  }
}

/// As in FBGEMM, each thread searches for its own element's segment.
KCTS_KERNEL void keyed_gather_kernel(const Args args) {
  for (int64_t i = first_thread(); i < args.output.cols; i += all_threads()) {
    const int64_t source = source_of(args.selection, i);
    copy_element(args.values, source, args.output, i);
    if (args.weights.bytes != 0) copy_element(args.weights, source, args.output_weights, i);
  }
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args = {picked_segments::select_segments(host, host.integer("batch_size")),
                     host.view("values"), host.view("output"), host.view("weights"),
                     host.view("output_weights")};
  KCTS_LAUNCH(host, keyed_gather_kernel, args, flat_grid(host, args.output.cols), {kBlock});
}

KCTS_IMPLEMENT("keyed_jagged_index_select", launch);
#endif

}  // namespace kcts::kernels::keyed_jagged_index_select
