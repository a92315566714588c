#include "emulator/ptx/special_registers.hpp"

#include "emulator/ptx/decoder.hpp"
#include "emulator/ptx/program.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr uint64_t kSharedUnitBytes = 128;  // in which a block is given shared memory

Dim3 block_index(const Warp& warp) { return unflatten(warp.block.index, warp.machine.launch.grid); }

Dim3 in_clusters(const Warp& warp, Dim3 blocks) {
  const Dim3 size = warp.executor.cluster_size;
  return {blocks.x / size.x, blocks.y / size.y, blocks.z / size.z};
}

uint64_t grid_workspace(const Warp& warp) {
  return reinterpret_cast<uintptr_t>(warp.executor.launch->grid_workspace);
}

template <class Read>
using Table = std::initializer_list<std::pair<std::string_view, Read>>;

const Table<Dim3 (*)(const Warp&)> kSizes = {
    {"%ntid", [](const Warp& warp) { return warp.machine.launch.block; }},
    {"%ctaid", block_index},
    {"%nctaid", [](const Warp& warp) { return warp.machine.launch.grid; }},
    {"%clusterid", [](const Warp& warp) { return in_clusters(warp, block_index(warp)); }},
    {"%nclusterid", [](const Warp& warp) { return in_clusters(warp, warp.machine.launch.grid); }},
    {"%cluster_nctaid", [](const Warp& warp) { return warp.executor.cluster_size; }},
    {"%cluster_ctaid",
     [](const Warp& warp) { return unflatten(warp.block.rank, warp.executor.cluster_size); }},
};

uint64_t read_clock(const Warp& warp) { return warp.executor.read_clock(); }
uint64_t read_high_clock(const Warp& warp) { return read_clock(warp) >> 32; }

const Table<uint64_t (*)(const Warp&)> kUniform = {
    {"%warpid", [](const Warp& warp) -> uint64_t { return warp.number; }},
    {"%nwarpid", [](const Warp&) -> uint64_t { return 64; }},
    {"%smid", [](const Warp& warp) { return warp.block.index % warp.machine.multiprocessors(); }},
    {"%nsmid", [](const Warp& warp) -> uint64_t { return warp.machine.multiprocessors(); }},
    {"%gridid", [](const Warp& warp) { return warp.machine.launches; }},
    {"%cluster_ctarank", [](const Warp& warp) -> uint64_t { return warp.block.rank; }},
    {"%cluster_nctarank", [](const Warp& warp) { return volume_of(warp.executor.cluster_size); }},
    {"%is_explicit_cluster",
     [](const Warp& warp) -> uint64_t {
       return warp.executor.launch->cluster || warp.program.kernel().required_cluster ? 1 : 0;
     }},
    {"%dynamic_smem_size", [](const Warp& warp) { return warp.machine.launch.shared_bytes; }},
    {"%total_smem_size",
     [](const Warp& warp) {
       const uint64_t bytes = warp.machine.launch.shared_bytes + warp.program.kernel().shared_bytes;
       return (bytes + kSharedUnitBytes - 1) / kSharedUnitBytes * kSharedUnitBytes;
     }},
    {kGroupScratchRegister, [](const Warp&) -> uint64_t { return kGroupScratchOffset; }},
    // Cooperative groups find the barrier of a cooperative launch through these.
    {"%envreg1", [](const Warp& warp) { return grid_workspace(warp) >> 32; }},
    {"%envreg2", [](const Warp& warp) { return grid_workspace(warp) & ~0U; }},
    {"%clock", read_clock},
    {"%clock64", read_clock},
    {"%clock_hi", read_high_clock},
    {"%globaltimer", read_clock},
    {"%globaltimer_lo", read_clock},
    {"%globaltimer_hi", read_high_clock},
};

const Table<uint32_t (*)(int lane)> kOfLane = {
    {"%laneid", [](int lane) { return uint32_t(lane); }},
    {"%lanemask_eq", [](int lane) { return 1U << lane; }},
    {"%lanemask_lt", [](int lane) { return ~(~0U << lane); }},
    {"%lanemask_le", [](int lane) { return ~(~1U << lane); }},
    {"%lanemask_ge", [](int lane) { return ~0U << lane; }},
    {"%lanemask_gt", [](int lane) { return ~1U << lane; }},
};

template <class Read>
Read find(const Table<Read>& table, std::string_view name) {
  for (const auto& [known, read] : table) {
    if (known == name) return read;
  }
  return nullptr;
}

unsigned Dim3::* axis_of(std::string_view name) {
  if (name.ends_with(".x")) return &Dim3::x;
  if (name.ends_with(".y")) return &Dim3::y;
  return name.ends_with(".z") ? &Dim3::z : nullptr;
}

void read_thread_index(const Warp& warp, Slot slot, unsigned Dim3::* axis) {
  const Dim3 size = warp.machine.launch.block;
  Dim3 index = unflatten(warp.thread(0), size);
  std::array<uint64_t, kLanes> values;  // NOLINT(*-member-init): filled below
  for (uint64_t& value : values) {
    value = index.*axis;
    if (++index.x < size.x) continue;
    index.x = 0;
    if (++index.y < size.y) continue;
    index.y = 0;
    ++index.z;
  }
  warp.write(slot, values.data());
  warp.define(slot);
}

}  // namespace

bool is_special_register(std::string_view name) {
  const std::string_view whole = name.substr(0, name.find('.'));
  const std::array unmodelled = {"%envreg", "%pm", "%reserved_smem_offset", "%aggr_smem_size",
                                 "%current_graph_exec"};
  return whole == "%tid" || find(kSizes, whole) != nullptr || find(kUniform, name) != nullptr ||
         find(kOfLane, name) != nullptr || std::ranges::any_of(unmodelled, [&](const char* start) {
           return name.starts_with(start);
         });
}

Slot read_special_register(Decoder& decoder, std::string_view name) {
  const Slot slot = decoder.scratch(true);
  const std::string_view whole = name.substr(0, name.find('.'));
  const auto axis = axis_of(name);
  if (whole == "%tid" && axis != nullptr) {
    decoder.emit([=](Warp& warp) { read_thread_index(warp, slot, axis); });
  } else if (const auto size = find(kSizes, whole); size != nullptr && axis != nullptr) {
    decoder.emit([=](Warp& warp) { warp.fill(slot, uint64_t{size(warp).*axis}); });
  } else if (const auto uniform = find(kUniform, name)) {
    decoder.emit([=](Warp& warp) { warp.fill(slot, uniform(warp)); });
  } else if (const auto of_lane = find(kOfLane, name)) {
    decoder.emit([=](Warp& warp) {
      for_each_lane(warp.active,
                    [&](int lane) { warp.lanes<uint64_t>(slot)[lane] = of_lane(lane); });
      warp.define(slot);
    });
  } else {
    decoder.not_modelled("it reads " + std::string(name));
  }
  return slot;
}

}  // namespace kcts::emu::ptx
