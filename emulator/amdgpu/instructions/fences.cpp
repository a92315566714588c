// Write-backs and invalidations of caches. Memory here has no caches, so only the checks see them.
#include "emulator/amdgpu/decoder.hpp"
#include "emulator/amdgpu/memory_model.hpp"

namespace kcts::emu::amdgpu {
namespace {

bool take_reaches_other_blocks(Decoder& d) {
  d.take("sc0");
  d.take("th");
  if (d.family == Family::cdna3 || d.family == Family::cdna4) return d.take("sc1") != nullptr;
  const Modifier* scope = d.take("scope");
  return d.family != Family::rdna4 || (scope != nullptr && scope->text != "SCOPE_SE");
}

template <Order kSide>
void fence(Decoder& d) {
  if (!take_reaches_other_blocks(d)) return;
  d.emit([](Wavefront& wave) { wave.model->fence(kSide); });
}

/// A cache that only the block's waves share, or that of scalar loads.
void near_cache(Decoder& /*d*/) {}

const InstructionFamily kFamily = {
    {"buffer_wbl2 global_wb global_wbinv", fence<Order::release>},
    {"buffer_inv buffer_invl2 buffer_wbinvl1 buffer_wbinvl1_vol buffer_gl1_inv global_inv",
     fence<Order::acquire>},
    {"buffer_gl0_inv s_gl1_inv s_dcache_inv s_dcache_inv_vol s_dcache_wb s_dcache_wb_vol",
     near_cache},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
