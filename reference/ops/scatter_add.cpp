#include "reference/ops/shared/add_along.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {
      .name = "scatter_add",
      .summary = "Adds elements of one tensor to indexed elements of another.",
      .inputs = {{"dst", "[R, ...]", kWideFloats, "what out starts as"},
                 {"index", "[...I]", kIndexTypes, "for each element of src, its place along dim"},
                 {"src", "[...S]", "dst", "no smaller than index"}},
      .outputs = {{"out", "[R, ...]", "dst", "the sums"}},
      .attributes = add_along_attributes()};
}

/// An index with short lines may have billions of elements, too many to sort, so it is searched.
constexpr Index kLongestSearched = 8;
constexpr Index kOutside = -1;

/// The element of `to` that has the coordinates of element `i` of `from`.
Index same_place(Index i, const Tensor& from, const Tensor& to) {
  Index place = 0;
  Index step = 1;
  for (size_t axis = from.rank(); axis-- > 0; i /= from.dim(axis), step *= to.dim(axis)) {
    const Index coordinate = i % from.dim(axis);
    if (coordinate >= to.dim(axis)) return kOutside;
    place += coordinate * step;
  }
  return place;
}

void require_within(const Tensor& index, const Tensor& other, const char* name, size_t axis) {
  require(index.dim(axis) <= other.dim(axis),
          "'index' has shape {}, which is larger along axis {} than the {} of '{}'",
          to_string(index.shape()), axis, to_string(other.shape()), name);
}

/// Looks along the line of `index` that could send something to each element.
Addends by_search(const Tensor& dst, const Tensor& index, const Tensor& src, size_t axis) {
  const Index dst_step = step_along(dst, axis);
  // Calls `visit(row, place in index, place in src)` for each element of the line.
  const auto search = [=, rows = dst.dim(axis), count = index.dim(axis),
                       index_step = step_along(index, axis),
                       src_step = step_along(src, axis)](Index i, auto visit) {
    const Index row = i / dst_step % rows;
    const Index line = same_place(i - row * dst_step, dst, index);
    if (line == kOutside) return;
    const Index first = same_place(line, index, src);
    for (Index k = 0; k < count; ++k) visit(row, line + k * index_step, first + k * src_step);
  };
  Addends addends = added_to(dst, src, [=](Index i, auto visit) {
    search(i, [&](Index row, Index in_index, Index in_src) {
      if (index.integer(in_index) == row) visit(in_src);
    });
  });
  if (axis + 1 == dst.rank() || index.shape().back() != dst.shape().back()) return addends;
  addends.row_length = dst.shape().back();
  addends.neighbours = [=](Index first, Index count, const Addends::Take& take) {
    hand_over(dst, {first, count}, first, take);
    std::array<float, kLongestSlice> values;
    search(first, [&](Index row, Index in_index, Index in_src) {
      src.read({in_src, count}, values.data());
      for (Index j = 0; j < count; ++j) {
        if (index.integer(in_index + j) == row) take(first + j, {&values[j], 1});
      }
    });
  };
  return addends;
}

/// Sorts the elements of `index` by where they send to.
Addends by_sorting(const Tensor& dst, const Tensor& index, const Tensor& src, size_t axis) {
  const Index count = index.dim(axis);
  const Index index_step = step_along(index, axis);
  const Index dst_step = step_along(dst, axis);
  const auto targets =
      std::make_shared<Occurrences>(Tensor(DType::i64, index.shape(), [=](Index at) {
        const Index line = at - at / index_step % count * index_step;
        return same_place(line, index, dst) + index.integer(at) * dst_step;
      }));
  Addends addends = added_to(dst, src, [=](Index i, auto visit) {
    for (const auto& entry : targets->of(i)) visit(same_place(entry.second, index, src));
  });
  addends.adds_nothing = [=](Index first, Index end) { return !targets->any_in(first, end - 1); };
  return addends;
}

/// Each element of `index` sends the element of `src` with its coordinates to the element of `dst`
/// with the same ones, but for the index along the axis. The rest of `src` is not used.
Answers reference(const Call& call) {
  const Tensor& dst = call.input("dst");
  const size_t axis = axis_of(call, dst);
  const Tensor& index = call.input("index");
  const Tensor& src = call.input("src");
  // As in PyTorch, an empty index may have any shape.
  if (index.size() == 0)
    return {summed_answer("out", dst.dtype(), dst.shape(), added_to(dst, src, [](Index, auto) {}))};
  require_rank(index.shape(), "index", dst.rank(), dst.rank());
  require_rank(src.shape(), "src", dst.rank(), dst.rank());
  for (size_t other = 0; other < dst.rank(); ++other) {
    require_within(index, src, "src", other);
    if (other != axis) require_within(index, dst, "dst", other);
  }
  const Index rows = dst.dim(axis);
  require_indices(index, "index", rows);

  const bool searches = index.dim(axis) <= kLongestSearched && index.size() >= dst.size();
  return {summed_answer("out", dst.dtype(), dst.shape(),
                        (searches ? by_search : by_sorting)(dst, index, src, axis))};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
