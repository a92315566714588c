#include "device/interface/ops/rms_norm_quantize.hpp"
#include "device/launchers/quantizer.hpp"

namespace kcts::kernels::rms_norm_quantize {

static void launch(Host& host) {
  const Args args{host.matrix("x", -1),
                  host.vector("weight"),
                  host.matrix("residual", -1),
                  host.matrix("residual_out", -1),
                  host.real("norm_epsilon"),
                  quantizer_of(host, host.matrix("q", -1), host.matrix("scale_inv", -1))};
  const int64_t threads = threads_for(host, args.x.cols);
  host.launch("rms_norm_quantize_kernel", {host.capped({args.quantizer.down}, threads), {threads}},
              args);
}

KCTS_IMPLEMENT("rms_norm_quantize", launch, KCTS_ANY_RECIPE ",scale_type=*,rank=*");

}  // namespace kcts::kernels::rms_norm_quantize
