// What the launchers of index_add and scatter_add share.
#pragma once

#include "device/interface/add_along.hpp"
#include "device/launchers/running_sums.hpp"

namespace kcts::kernels::add_along {

static inline void add_elements(Host& host, const Args& args) {
  host.launch("add_along_kernel", {running_sums::tiles_of(host, args.index), {kBlock}}, args);
}

/// Above a View's rank, adds to `out` as a vector. `index` has the shape of what is added.
static inline void add_in_any_rank(Host& host, const Axes& index) {
  const int64_t dim = host.integer("dim");
  Axes added = host.axes("src");
  Axes lines = index;
  int64_t step = 1;
  for (int64_t axis = index.count, stride = 1; axis-- > 0; stride *= host.size("dst", axis)) {
    added.sizes[axis] = index.sizes[axis];
    lines.strides[axis] = axis == dim ? 0 : stride;
    if (axis == dim) step = stride;
  }
  const View positions = host.scratch(Type::i64, 1, size_of(index));
  host.launch("flatten_index_kernel", {grid_of_threads(host, positions.cols), {kBlock}},
              host.packed(host.view("index"), index), lines, step,
              reinterpret_cast<int64_t*>(positions.data));
  const View dst = host.vector("dst");
  const auto sums = running_sums::begin_sums(host, host.vector("out"), dst);
  add_elements(host,
               {dst, positions, host.packed(host.view("src"), added), sums.running, Axis::cols});
  finish_sums(host, sums);
}

/// Starts `out` at `dst`, and has `add(args)` launch the additions.
template <class Add>
static void run(Host& host, Add add) {
  const View dst = host.view("dst");
  const auto sums = running_sums::begin_sums(host, host.view("out"), dst);
  add(Args{dst, host.view("index"), host.view("src"), sums.running,
           static_cast<Axis>(3 - host.rank("dst") + host.integer("dim"))});
  finish_sums(host, sums);
}

}  // namespace kcts::kernels::add_along
