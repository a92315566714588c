// The launches that count the entries of each expert, and find where they start.
#pragma once

#include "device/interface/expert_sort.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::expert_sort {

/// Threads are few and long-running, so small blocks spread them over the chip.
constexpr int kChunkBlock = 16;

static inline Geometry thread_per_chunk(const Host& host, const Sort& sort) {
  return {host.capped({ceil_div(sort.tallies.rows, kChunkBlock)}, kChunkBlock), {kChunkBlock}};
}

/// Fills `starts`, which has an element for each expert and one more.
static inline Sort count_entries(Host& host, const View& map, const View& starts) {
  const View ids = host.view("topk_ids");
  const int64_t entries = ids.rows * ids.cols;
  const int64_t experts = starts.cols - 1;
  // The tallies take no more room than the entries, and no thread walks far.
  int64_t chunk = experts;
  while (chunk * chunk < entries) chunk *= 2;
  const Sort sort = {ids,
                     map,
                     chunk,
                     host.scratch(Type::i32, ceil_div(entries, chunk), experts),
                     host.scratch(Type::i32, 1, experts),
                     starts};
  host.launch("experts_tally_kernel", thread_per_chunk(host, sort), sort);
  // No more blocks than the emulator runs whole, or it could not follow a case with many experts.
  const Extent grid = grid_of_threads(host, least(experts, 32 * kBlock));
  host.launch("experts_count_kernel", {grid, {kBlock}}, sort);
  host.launch("experts_start_kernel", {{1}, {1}}, sort.counts, starts, host.integer("block_size"));
  return sort;
}

static inline void name_experts(Host& host, const View& starts, const View& names, int64_t step,
                                const View& owners) {
  host.launch("experts_name_kernel", {grid_of_threads(host, owners.cols), {kBlock}}, starts, names,
              step, owners);
}

}  // namespace kcts::kernels::expert_sort
