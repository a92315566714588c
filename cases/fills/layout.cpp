// Saved cases depend on these strides: add a layout, but never change one.
#include "cases/fills/layout.hpp"

#include <numeric>

#include "support/mix.hpp"

namespace kcts {
namespace {

using Order = std::vector<size_t>;

/// The axes as they are stored, outermost first.
Order order_of(const std::string& name, size_t rank, uint64_t key) {
  Order plain(rank);
  std::iota(plain.begin(), plain.end(), 0);
  if (rank < 2) return plain;
  Order transposed = plain;
  std::swap(transposed[rank - 2], transposed.back());
  if (name == "transposed" || name == "padded_t" || name == "far_t") return transposed;
  if (name != "permuted") return plain;
  if (rank == 2) return transposed;
  Order order = plain;
  for (Index draws = 0; order == plain || order == transposed;) {
    for (size_t i = rank - 1; i > 0; --i) std::swap(order[i], order[mix(key, draws++) % (i + 1)]);
  }
  return order;
}

bool is_broadcast(const std::string& name, size_t axis, size_t rank, uint64_t key) {
  if (name == "broadcast") return axis == key % rank || mix(key, axis) % 2 == 0;
  return name == (axis == 0 ? "broadcast_rows" : "") ||
         name == (axis + 1 == rank ? "broadcast_cols" : "");
}

/// How far apart the innermost lines start.
Index pitch_of(const std::string& name, Index length) {
  if (name == "padded" || name == "sliced") return ceil_div(length + 1, 16) * 16;
  if (name == "padded_t") return ceil_div(length, 4) * 4;  // TransformerEngine's scales
  if (name == "odd") return (length + 1) | 1;
  if (name == "overlapping") return ceil_div(length, 2);
  return name == "strided" ? 2 * length : length;
}

Shape strides_of(const Shape& shape, const std::string& name, uint64_t key) {
  const size_t rank = shape.size();
  const Order order = order_of(name, rank, key);
  Shape strides(rank);
  Index stride = name == "strided" ? 2 : 1;
  for (size_t place = rank; place-- > 0;) {
    const size_t axis = order[place];
    if (is_broadcast(name, axis, rank, key)) continue;
    strides[axis] = stride;
    const Index size = std::max<Index>(shape[axis], 1);
    if (place + 1 == rank) {
      stride = pitch_of(name, size);
    } else if (name == "overlapping" && place + 2 == rank) {
      stride = (size - 1) * stride + std::max<Index>(shape.back(), 1);
    } else {
      stride *= size + (name == "sliced" ? 1 : 0);
    }
  }
  const auto outermost = std::ranges::find_if(order, [&](size_t axis) { return shape[axis] > 1; });
  if (name.starts_with("far") && outermost != order.end()) {
    constexpr Index kFar = Index{65} << 26;
    strides[*outermost] += ceil_div(kFar, 256 * (shape[*outermost] - 1)) * 256;
  }
  return strides;
}

}  // namespace

Layout::Layout(const Shape& shape, const std::string& name, uint64_t key)
    : strides_(strides_of(shape, name, key)), shift_(name == "shifted" ? 1 : 0) {
  Index step = 1;
  for (size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
    if (shape[axis] < 2) continue;
    is_dense_ &= strides_[axis] == step;
    extent_ += (shape[axis] - 1) * strides_[axis];
    if (strides_[axis] > 0) stored_.insert(stored_.begin(), {shape[axis], strides_[axis], step});
  }
  if (step == 0) extent_ = 0;
  std::ranges::stable_sort(stored_, std::greater(), &Axis::stride);
}

Index Layout::position_of(Index element) const {
  if (is_dense_) return element;
  Index position = 0;
  for (const Axis& axis : stored_) position += element / axis.step % axis.size * axis.stride;
  return position;
}

Slice Layout::run_at(Index position) const {
  Index room = extent_ - position;  // until an outer coordinate changes
  if (is_dense_ || stored_.empty()) return {position, room};
  Index element = 0;
  for (const Axis& axis : std::span(stored_).first(stored_.size() - 1)) {
    const Index along = std::min(position / axis.stride, axis.size - 1);
    position -= along * axis.stride;
    element += along * axis.step;
    if (along + 1 < axis.size) room = std::min(room, axis.stride - position);
  }
  const Axis& line = stored_.back();
  const Index along = position / line.stride;
  const Index past = position % line.stride;
  if (along >= line.size) return {kGap, room};
  if (past > 0) return {kGap, std::min(room, line.stride - past)};
  return {element + along * line.step, std::min(ceil_div(room, line.stride), line.size - along),
          line.step};
}

}  // namespace kcts
