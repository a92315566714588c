#include "emulator/ptx/warp.hpp"

#include "emulator/ptx/program.hpp"

#include "emulator/waves/cancellation.hpp"

namespace kcts::emu::ptx {
namespace {

/// A table, since a shift by the lane would keep a loop from being vectorised.
constexpr auto kLaneBits = [] {
  std::array<Mask, kLanes> bits{};
  for (int lane = 0; lane < kLanes; ++lane) bits[lane] = Mask{1} << lane;
  return bits;
}();

template <class T>
void write_lanes(T* to, const T* values, Mask lanes) {
  if (lanes == kWholeWarp) {
    __builtin_memmove(to, values, kLanes * sizeof(T));
    return;
  }
  for_each_lane(lanes, [&](int lane) { to[lane] = values[lane]; });
}

}  // namespace

Warp::Warp(Program& owner, WaveExecutor& wave_executor, ResidentBlock& resident, int wave)
    : program(owner),
      executor(wave_executor),
      machine(wave_executor.machine),
      block(resident),
      number(wave),
      paths(*this) {}

void Warp::begin() {
  async.clear();
  spare_reads.begin(program.effects);
  paths.begin(program.entry());
}

void Warp::run() {
  program.running_block = &block;
  paths.run();
  spare_reads.report_what_counts();
}

void Warp::write(Slot slot, const uint32_t* values) const {
  write_lanes(lanes(slot), values, active);
}

void Warp::write(Slot slot, const uint64_t* values) const {
  write_lanes(lanes<uint64_t>(slot), values, active);
}

Mask Warp::where(Slot predicate) const {
  const uint32_t* values = lanes(predicate);
  Mask mask = 0;
  for (int lane = 0; lane < kLanes; ++lane) mask |= -(values[lane] & 1) & kLaneBits[lane];
  return mask & active;
}

void Warp::flow_slowly(Flow how, Slot result, std::span<const Slot> sources) {
  if (how == Flow::cancels) {
    const Shadow sum = shadows[sources[0]];
    const Shadow term = shadows[sources[1]];
    flow_slowly(Flow::computed, result, sources);
    if (cancels(sum.taint, term.taint))
      shadows[result].undefined &= ~(sum.undefined & term.undefined & active);
    return;
  }
  const bool computes = how == Flow::computed || how == Flow::packed;
  Mask any = 0;
  Mask all = active;
  Taint taint = 0;
  uint16_t ticket = 0;
  for (const Slot source : sources) {
    const Shadow& shadow = shadows[source];
    if (shadow.is_constant && how != Flow::inserted) continue;
    if (computes) require_landed(source);
    if (!computes && async.is_pending(shadow.ticket)) ticket = shadow.ticket;
    if ((shadow.undefined & active) != 0) taint = std::max(taint, shadow.taint);
    any |= shadow.undefined & active;
    all &= shadow.undefined;
  }
  define(result, how == Flow::computed || how == Flow::moved ? any : any & all,
         computes ? taint | kDerived : taint);
  shadows[result].ticket = ticket;
}

void Warp::require_landed(Slot slot) const {
  // Triton adds up FP8 products before it commits them, and counts on ptxas to put in the waits.
  const uint16_t ticket = shadows[slot].ticket;
  if (ticket == async.matrix_ticket() && program.entry().function->is_like_tritons()) return;
  if (async.is_pending(ticket))
    report(Kind::missing_wait, "a register is used before the wait for its wgmma", first_lane());
}

void Warp::report_use(Slot slot, const char* use) {
  require_landed(slot);
  const Mask undefined = shadows[slot].undefined & active;
  if (undefined == 0) return;
  machine.thread = thread(std::countr_zero(undefined));
  executor.origins.report(machine, shadows[slot].taint, use, pc);
}

std::string Warp::place(int lane) const {
  return machine.place(pc, machine.block.index, thread(lane));
}

void Warp::report(Kind kind, const std::string& what, int lane) const {
  if (!machine.findings.has(kind)) machine.findings.add(kind, what, place(lane));
}

void Warp::fail(Kind kind, const std::string& what, int lane) const {
  machine.fail(kind, what, place(lane));
  machine.abandon_block();
}

void Warp::not_modelled(const std::string& what) const {
  machine.not_modelled(what, place(first_lane()));
  machine.abandon_block();
}

}  // namespace kcts::emu::ptx
