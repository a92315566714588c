// The barrier among waves of different blocks, on which gfx90a's cooperative grids meet. The checks
// see it as a counter in the launch's workspace, which each wave adds to and then watches.
#include "emulator/amdgpu/decoder.hpp"
#include "emulator/amdgpu/memory_model.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// The last word of the workspace, which the device library does not use.
constexpr size_t kCounterOffset = 56;

Footprint counter_of(const Wavefront& wave) {
  const auto* workspace = static_cast<const std::byte*>(wave.executor.launch->grid_workspace);
  if (workspace == nullptr)
    wave.not_modelled("a grid's barrier in a launch that is not cooperative");
  Footprint counter{Mask{1} << wave.first_lane(), 0, sizeof(uint64_t), {}};
  counter.places[wave.first_lane()] = const_cast<std::byte*>(workspace) + kCounterOffset;
  return counter;
}

uint64_t& arrivals_in(const Footprint& counter) {
  return *reinterpret_cast<uint64_t*>(counter.places[std::countr_zero(counter.lanes)]);
}

/// Its operand is one less than the number of waves that meet.
void define_grid_barrier(Decoder& d) {
  d.take("gds");
  // The count at which each waiting wave may go on.
  const auto goals = std::make_shared<std::map<const Wavefront*, uint64_t>>();
  d.emit([goals, others = Decoder::rows(d.operand(0))](Wavefront& wave) {
    (*goals)[&wave] = 0;
    if (wave.active == 0) return;
    wave.require_defined(others, "sizes a barrier");
    if (wave.read_defined({kM0}, "names a barrier") >> 16 != 0)
      wave.not_modelled("a grid's barrier other than the first");
    const Footprint counter = counter_of(wave);
    const uint64_t waves = uint64_t{wave.row(others)[wave.first_lane()]} + 1;
    wave.model->update(
        {.kind = AccessKind::atomic, .is_marked = true, .signals = true}, counter,
        [&](int) { (*goals)[&wave] = (arrivals_in(counter)++ / waves + 1) * waves; });
  });
  d.emit([goals](Wavefront& wave) {
    if (wave.active == 0) return;
    const Footprint counter = counter_of(wave);
    const bool must_wait = arrivals_in(counter) < (*goals)[&wave];
    if (must_wait) --wave.next;
    wave.model->load({.is_marked = true, .polls = true, .only_waits = true}, counter);
    if (must_wait) wave.yield();
  });
}

const InstructionFamily kFamily = {{"ds_gws_barrier", define_grid_barrier}};

}  // namespace
}  // namespace kcts::emu::amdgpu
