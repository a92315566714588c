#include "reference/ops/shared/add_along.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "index_add",
          .summary = "Adds slices of one tensor to indexed slices of another.",
          .inputs = {{"dst", "[R, ...]", kWideFloats, "what out starts as"},
                     {"index", "[] | [N]", kIndexTypes, "for each slice of src, one of dst"},
                     {"src", "[...S]", "dst", "shaped as dst, with N along dim"}},
          .outputs = {{"out", "[R, ...]", "dst", "the sums"}},
          .attributes = add_along_attributes()};
}

/// Slice k of `src` along the axis is added to slice index[k] of `dst`.
Answers reference(const Call& call) {
  const Tensor& dst = call.input("dst");
  const size_t axis = axis_of(call, dst);
  const Tensor& index = call.input("index");
  Shape src_shape = dst.shape();
  const Index count = src_shape[axis] = index.size();
  const Tensor& src = call.input("src");
  require_shape(src, "src", src_shape);
  const Index rows = dst.dim(axis);
  require_indices(index, "index", rows);

  const Index step = step_along(dst, axis);
  const auto occurrences = std::make_shared<Occurrences>(index);
  const auto sources = [=](Index i, auto visit) {
    for (const auto& entry : occurrences->of(i / step % rows)) {
      visit((i / step / rows * count + entry.second) * step + i % step);
    }
  };
  Addends addends = added_to(dst, src, sources);
  addends.parts = {"row", [=, size = dst.size()](Index i) {
                     return Parts::row_or_rest(i / step % rows, size / rows);
                   }};
  addends.row_length = step;
  addends.neighbours = [=](Index first, Index length, const Addends::Take& take) {
    hand_over(dst, {first, length}, first, take);
    sources(first, [&](Index position) { hand_over(src, {position, length}, first, take); });
  };
  addends.adds_nothing = [=](Index first, Index end) {
    const Index top = first / step;
    const Index bottom = (end - 1) / step;
    return top / rows == bottom / rows && !occurrences->any_in(top % rows, bottom % rows);
  };
  return {summed_answer("out", dst.dtype(), dst.shape(), addends)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
