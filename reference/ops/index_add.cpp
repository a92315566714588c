#include "reference/ops/shared/add_along.hpp"

namespace kcts {
namespace {

/// Slice k of `src` along the axis is added to slice index[k] of `dst`.
Answers reference(const Call& call) {
  const Tensor& dst = call.input("dst", kWideFloats, 1, kMostRowRank);
  const size_t axis = axis_of(call, dst);
  const Tensor& index = call.input("index", kIndexTypes, 0, 1);
  Shape src_shape = dst.shape();
  const Index count = src_shape[axis] = index.size();
  const Tensor& src = call.input("src", {dst.dtype()}, src_shape);
  const Index rows = dst.dim(axis);
  require_indices(index, "index", rows);

  const Index step = step_along(dst, axis);
  const auto occurrences = std::make_shared<Occurrences>(index);
  const auto sources = [=](Index i, auto visit) {
    for (const auto& entry : occurrences->of(i / step % rows)) {
      visit((i / step / rows * count + entry.second) * step + i % step);
    }
  };
  Answer answer = added_to(dst, src, sources, [=](Index first, Index end) {
    const Index top = first / step;
    const Index bottom = (end - 1) / step;
    return top / rows == bottom / rows && !occurrences->any_in(top % rows, bottom % rows);
  });
  const auto neighbours = [=](Index i, std::span<Sum> sums) {
    sums = sums.first(std::min(std::ssize(sums), step - i % step));
    std::fill(sums.begin(), sums.end(), Sum());
    add_neighbours(dst, i, sums);
    sources(i, [&](Index position) { add_neighbours(src, position, sums); });
    return std::ssize(sums);
  };
  if (answer.summation) {
    answer.summation->neighbours = neighbours;
    answer.summation->parts = {"row", [=, size = dst.size()](Index i) {
                                 return Parts::row_or_rest(i / step % rows, size / rows);
                               }};
  }
  return {answer};
}

const Registration<Op> registration({.name = "index_add",
                                     .summary = "dst, index, src -> out",
                                     .attributes = add_along_attributes(),
                                     .reference = reference});

}  // namespace
}  // namespace kcts
