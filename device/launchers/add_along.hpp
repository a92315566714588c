// What the launchers of index_add and scatter_add share.
#pragma once

#include "device/interface/add_along.hpp"
#include "device/launchers/running_sums.hpp"

namespace kcts::kernels::add_along {

/// Starts `out` at `dst`, and has `add(args)` launch the additions.
template <class Add>
static void run(Host& host, Add add) {
  const int rank = host.rank("dst");
  if (rank > 3) return host.unsupported("the rank is above 3");
  const View dst = host.view("dst");
  const auto sums = running_sums::begin_sums(host, host.view("out"), dst);
  add(Args{dst, host.view("index"), host.view("src"), sums.running,
           static_cast<Axis>(3 - rank + host.integer("dim"))});
  finish_sums(host, sums);
}

static inline void add_elements(Host& host, const Args& args) {
  host.launch("add_along_kernel", {running_sums::tiles_of(host, args.index), {kBlock}}, args);
}

}  // namespace kcts::kernels::add_along
