// Finds the starts of the segments and of the picked ones, by a scan across blocks.
#pragma once

#include "device/interface/picked_segments.hpp"
#include "device/launchers/row_members.hpp"

namespace kcts::kernels::picked_segments {

constexpr int kLeastPerThread = 4;
constexpr int kMostChunks = 1024;

static inline View starts_of(Host& host, const Picks& picks, const View& picked_lengths) {
  const int64_t per_thread =
      kLeastPerThread * ceil_div(picks.count + 1, kLeastPerThread * kScanBlock * kMostChunks);
  const int64_t chunks = ceil_div(picks.count, per_thread * kScanBlock);
  const View starts = host.scratch(Type::i64, 1, picks.count);
  const Scan scan = {picks,
                     host.view("lengths"),
                     picked_lengths,
                     per_thread,
                     chunks,
                     reinterpret_cast<int64_t*>(host.scratch(Type::i64, 1, chunks).data),
                     reinterpret_cast<int64_t*>(starts.data)};
  if (chunks > 1) {
    host.launch("picks_chunk_totals_kernel", {host.capped({chunks - 1}, kScanBlock), {kScanBlock}},
                scan);
  }
  host.launch("picks_starts_kernel", {host.capped({chunks}, kScanBlock), {kScanBlock}}, scan);
  return starts;
}

/// Also writes `output_lengths`, if the op has it. A `batch_size` of 0 means a single key.
static inline Selection select_segments(Host& host, int64_t batch_size) {
  const int64_t segments = host.view("lengths").cols;
  const View indices = host.view("indices");
  const Picks picks = {indices, batch_size,
                       (batch_size == 0 ? 1 : segments / batch_size) * indices.cols};
  return {picks,
          host.has("offsets") ? host.view("offsets") : starts_of(host, {{}, 0, segments}, {}),
          starts_of(host, picks, host.view("output_lengths"))};
}

}  // namespace kcts::kernels::picked_segments
