// The block's barrier, whole and in RDNA4's two halves.
#include "emulator/amdgpu/decoder.hpp"
#include "emulator/amdgpu/memory_model.hpp"

namespace kcts::emu::amdgpu {
namespace {

void meet(Decoder& d) {
  d.emit([](Wavefront& wave) { wave.model->meet(); });
}

void require_the_blocks(const Decoder& d) {
  if (static_cast<int16_t>(d.immediate(0)) != -1)
    Decoder::not_modelled("a barrier that is not the block's");
}

void signal(Decoder& d) {
  require_the_blocks(d);
  d.emit([](Wavefront& wave) { wave.model->signal_barrier(); });
}

void wait(Decoder& d) {
  require_the_blocks(d);
  d.emit([](Wavefront& wave) { wave.model->wait_for_barrier(); });
}

const InstructionFamily kFamily = {
    {"s_barrier", meet},
    {"s_barrier_signal", signal},
    {"s_barrier_wait", wait},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
