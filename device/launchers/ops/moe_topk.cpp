#include "device/interface/ops/moe_topk.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::moe_topk {

static void launch(Host& host) {
  if (host.integer("expert_groups") > kMostGroups)
    return host.unsupported("the kept groups are a mask of 64 bits");
  const Args args{host.view("logits"),
                  host.view("bias"),
                  host.view("ids"),
                  host.view("weights"),
                  static_cast<int>(host.integer("expert_groups")),
                  static_cast<int>(host.integer("topk_groups")),
                  host.real("routed_scale"),
                  host.is("scoring", "softmax"),
                  host.is("renormalize", "true")};
  const Extent grid = grid_of_threads(host, args.logits.rows * kTokenLanes);
  host.launch("moe_topk_kernel", {grid, {kBlock}}, args);
}

KCTS_IMPLEMENT("moe_topk", launch);

}  // namespace kcts::kernels::moe_topk
