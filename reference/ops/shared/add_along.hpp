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
template <class Sources>
Addends added_to(const Tensor& dst, const Tensor& src, const Sources& sources) {
  Addends addends = addends_from([=](Index i, auto visit) {
    visit(dst.value(i));
    sources(i, [&](Index position) { visit(src.value(position)); });
  });
  addends.start = dst;
  addends.is_copy = [=](Index i) {
    bool addressed = false;
    sources(i, [&](Index) { addressed = true; });
    return !addressed;
  };
  return addends;
}

}  // namespace kcts
