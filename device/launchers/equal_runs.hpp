// An op calls start, then count_pick for every pick in a kernel of its own, then sort.
#pragma once

#include "device/interface/equal_runs.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::equal_runs {

static inline Runs start(Host& host, int64_t picks) {
  const auto words = [&](int64_t count) { return host.scratch(Type::i64, 1, count).data; };
  const Runs runs = {picks,
                     reinterpret_cast<Slot*>(words(2 * picks * int64_t{sizeof(Slot) / 8})),
                     reinterpret_cast<Counter*>(words(1)),
                     reinterpret_cast<int64_t*>(words(picks)),
                     reinterpret_cast<int64_t*>(words(picks)),
                     reinterpret_cast<int64_t*>(words(picks))};
  host.launch("runs_clear_kernel", {grid_of_threads(host, picks), {kBlock}}, runs);
  return runs;
}

static inline void sort(Host& host, const Runs& runs) {
  host.launch("runs_allot_kernel", {grid_of_threads(host, runs.picks), {kBlock}}, runs);
  host.launch("runs_place_kernel", {grid_of_threads(host, runs.picks), {kBlock}}, runs);
}

}  // namespace kcts::kernels::equal_runs
