#include "device/interface/ops/fp8_gemv.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::fp8_gemv {

constexpr int kLeastThreads = 8;
constexpr int kMostThreads = 512;

static void launch(Host& host) {
  const Args args{host.view("x"), host.view("w"), host.vector("x_scale"), host.vector("w_scale"),
                  host.view("out")};
  int64_t threads = kLeastThreads;
  while (threads < kMostThreads && threads * 2 * kOctet < args.x.cols) threads *= 2;
  host.launch("fp8_gemv_kernel",
              {host.capped({ceil_div(args.w.rows, kColumns)}, threads), {threads}}, args);
}

KCTS_IMPLEMENT("fp8_gemv", launch);

}  // namespace kcts::kernels::fp8_gemv
