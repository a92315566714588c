// Barriers of a warp, a warpgroup, a block and a cluster.
#include "emulator/ptx/decoder.hpp"
#include "emulator/ptx/instructions/memory_operands.hpp"
#include "emulator/ptx/routine_builder.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr int kWarpsInAGroup = 4;

bool define_warp_barrier(Decoder& d) {
  d.emit([masks = d.source(d.operand(0))](Warp& warp) {
    warp.require_defined(masks, "is a mask of lanes");
    warp.exchange.arrive(
        warp,
        [](Warp& met, Exchange&, Mask lanes) { met.executor.wave_barrier(met.number, lanes); },
        warp.lanes(masks));
  });
  return d.take("sync");
}

// Even a relaxed arrival is taken to release.
bool define_cluster_barrier(Decoder& d) {
  d.require_target(90);
  take_order(d);
  if (d.take("aligned")) d.converge();
  if (d.take("arrive")) {
    d.emit([](Warp& warp) {
      warp.block.cluster->arrive(warp.block, warp.number, warp.active,
                                 warp.executor.release(warp.number, warp.active));
    });
    return true;
  }
  d.emit([](Warp& warp) {
    if ((warp.block.at_cluster_barrier[warp.number] & warp.active) != 0) return warp.paths.retry();
    warp.executor.acquire(warp.number, warp.active, warp.block.cluster->completed);
    warp.paths.note_progress();
  });
  return d.take("wait");
}

struct BlockBarrier {
  Slot number;
  Slot threads;
  Slot votes;
  bool waits;
  bool is_aligned;
  std::vector<Slot> iteration_counts;

  void operator()(Warp& warp) const {
    const int lane = warp.first_lane();
    warp.require_defined(number, "chooses a barrier");
    warp.require_defined(votes, "is a vote at a barrier");
    const uint32_t barrier = warp.lanes(number)[lane];
    const uint32_t count = warp.lanes(threads)[lane];
    if (barrier >= Barriers::kNamed || count % kLanes != 0 || count > kMostThreads) {
      warp.fail(Kind::error, "a barrier needs a number below 16, and a count of whole warps", lane);
    }
    uint64_t place = warp.paths.place();
    for (const Slot slot : iteration_counts) place = mix(place, warp.lanes(slot)[lane]);
    if (waits) warp.paths.park(&Wave::at_barrier);
    warp.block.barriers.arrive(
        warp.executor, {int(barrier), int(count), warp.number, warp.active, warp.where(votes),
                        waits, is_aligned, place, warp.pc});
  }
};

bool define_barrier(Decoder& d) {
  if (d.take("warp")) return define_warp_barrier(d);
  if (d.take("cluster")) return define_cluster_barrier(d);
  d.take("cta");
  const bool is_aligned = d.take("aligned") || d.opcode() == "bar";
  enum : int8_t { kSync, kArrive, kReduce };
  const int mode = d.take_one_of({"sync", "arrive", "red"});
  if (mode < 0) return false;
  const size_t first = mode == kReduce ? 1 : 0;
  const bool has_count = d.operand_count() == (mode == kReduce ? 4 : 2);
  const Slot zero = d.constant(0, false);
  d.emit(BlockBarrier{d.source(d.operand(first)), has_count ? d.source(d.operand(first + 1)) : zero,
                      mode == kReduce ? d.source(d.operand(d.operand_count() - 1)) : zero,
                      mode != kArrive, is_aligned, d.builder.iteration_counts()});
  if (mode != kReduce) return true;
  d.take_type();
  const int op = d.take_one_of({"popc", "and", "or"});
  d.emit([op, result = d.destination(d.operand(0))](Warp& warp) {
    const auto [votes, voters] = warp.block.barriers.tally(warp.number);
    warp.fill(result, op == 0 ? votes : int{op == 1 ? votes == voters : votes > 0});
  });
  return op >= 0;
}

// A warpgroup's multiplications complete together. Pipelines rely on it, when one of its threads
// frees a stage for all.
bool define_wgmma_order(Decoder& d) {
  enum : int8_t { kFence, kCommit, kWait };
  const int action = d.take_one_of({"fence", "commit_group", "wait_group"});
  if (action < 0 || !d.take("sync") || !d.take("aligned")) return false;
  d.require_target(90);
  d.converge();
  if (action == kCommit) d.emit([](Warp& warp) { warp.async.commit_matrices(); });
  if (action != kWait) return true;
  d.emit([most_pending = d.immediate(0)](Warp& warp) {
    warp.async.wait_for_matrices(warp, most_pending);
    warp.paths.park(&Wave::at_barrier);
    warp.block.barriers.arrive(
        warp.executor, {Barriers::kNamed + warp.number / kWarpsInAGroup, kWarpsInAGroup * kLanes,
                        warp.number, warp.active, 0, true, false, 0, warp.pc});
  });
  return true;
}

const InstructionFamily kFamily = {
    {"bar", define_barrier},
    {"barrier", define_barrier},
    {"wgmma", define_wgmma_order},
};

}  // namespace
}  // namespace kcts::emu::ptx
