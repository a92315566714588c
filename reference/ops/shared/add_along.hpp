// What index_add and scatter_add share: `out` is `dst`, plus elements of `src` moved along an axis.
#pragma once

#include "reference/ops/shared/rows.hpp"

namespace kcts {

inline std::vector<Attribute> add_along_attributes() {
  return {Attribute::integer("dim", "0", "the axis that index points along").with_sign(),
          accumulate_attribute()};
}

/// The axis of `dst` that the attribute `dim` names.
inline size_t axis_of(const Call& call, const Tensor& dst) {
  const Index dim = call.attributes.integer("dim");
  const Index rank = std::ssize(dst.shape());
  require(dim >= -rank && dim < rank, "dim = {} is out of range: 'dst' has shape {}", dim,
          to_string(dst.shape()));
  return dim < 0 ? dim + rank : dim;
}

/// The number of elements in one step along `axis`.
inline Index step_along(const Tensor& tensor, size_t axis) {
  const Shape& shape = tensor.shape();
  return element_count({shape.begin() + static_cast<Index>(axis) + 1, shape.end()});
}

/// `sources(i, visit)` calls `visit` with each position of `src` that is added to element i.
/// An element with none is not a sum: it keeps the bits of `dst`. `adds_nothing` is as in
/// Summation.
template <class Sources>
Answer added_to(const Tensor& dst, const Tensor& src, const Sources& sources,
                const std::function<bool(Index, Index)>& adds_nothing = nullptr) {
  Summation summation = scattered_sums(dst.dtype(), dst.size(), [=](Index i, auto visit) {
    visit(dst.value(i));
    sources(i, [&](Index position) { visit(src.value(position)); });
  });
  summation.start = [=](Index i) { return dst.value(i); };
  summation.is_copy = [=](Index i) {
    bool addressed = false;
    sources(i, [&](Index) { addressed = true; });
    return !addressed;
  };
  const Tensor out(dst.dtype(), dst.shape(), [=](Index i) {
    return summation.is_copy(i) ? dst.bits(i) : encode(dst.dtype(), summation.sum(i).value());
  });
  summation.adds_nothing = adds_nothing;
  const auto in_bulk = [=](Slice slice, std::byte* to) {
    const bool copied = adds_nothing && adds_nothing(slice.first, slice.at(slice.count - 1) + 1);
    (copied ? dst : out).read(slice, to);
  };
  return {"out", out.with_slices(in_bulk), summation};
}

}  // namespace kcts
