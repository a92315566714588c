#include "reference/contracts/call.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {

const Tensor& Call::input(const std::string& name) const { return operand(inputs, "input", name); }

size_t Call::members(const std::string& list) const { return count_members(inputs, list); }

const Tensor& operand(const Tensors& tensors, const char* role, const std::string& name) {
  if (const auto found = tensors.find(name); found != tensors.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : tensors) names.push_back(excerpt(entry.first));
  refuse("the {} tensor '{}' is missing; found: {}", role, name,
         names.empty() ? "none" : excerpt(join(names, ", ")));
}

size_t count_members(const Tensors& tensors, const std::string& list) {
  // '/' is the character after '.'.
  return std::distance(tensors.lower_bound(list + "."), tensors.lower_bound(list + "/"));
}

void require_type(const Tensor& tensor, const std::string& name, const DTypes& dtypes) {
  if (std::ranges::count(dtypes, tensor.dtype()) > 0) return;
  refuse("'{}' has type {}, but must be {}", name, name_of(tensor.dtype()),
         join(names_of(dtypes), " or "));
}

void require_rank(const Shape& shape, const std::string& name, size_t least, size_t most) {
  if (shape.size() >= least && shape.size() <= most) return;
  refuse("'{}' has shape {}, but its rank must be {}", name, to_string(shape),
         least == most ? std::to_string(least) : fmt::format("from {} to {}", least, most));
}

void require_shape(const Tensor& tensor, const std::string& name, const Shape& shape) {
  if (tensor.shape() == shape) return;
  refuse("'{}' has shape {}, but must have {}", name, to_string(tensor.shape()), to_string(shape));
}

void require_indices(const Tensor& indices, const std::string& name, Index limit) {
  require_indices(indices, name, limit, 0, indices.size());
}

void require_indices(const Tensor& indices, const std::string& name, Index limit, Index first,
                     Index end) {
  if (indices.is_known_below(limit)) return;
  for (Index i = first; i < end; ++i) {
    const Index index = indices.integer(i);
    if (index >= 0 && index < limit) continue;
    Shape position = indices.shape();
    for (size_t axis = position.size(); axis-- > 0; i /= indices.dim(axis)) {
      position[axis] = i % indices.dim(axis);
    }
    refuse("{}{} = {} is out of range: there are {} rows", name, to_string(position), index, limit);
  }
}

std::vector<Index> boundaries_of(const Tensor& ends, const std::string& name, Index limit) {
  std::vector<Index> boundaries = {0};
  for (Index i = 0; i < ends.size(); ++i) {
    const Index end = ends.integer(i);
    require(end >= boundaries.back(), "{}[{}] = {} falls below {}: offsets must not decrease", name,
            i, end, boundaries.back());
    require(end <= limit, "{}[{}] = {} overruns the dimension, whose size is {}", name, i, end,
            limit);
    boundaries.push_back(end);
  }
  return boundaries;
}

Index segment_of(const std::vector<Index>& boundaries, Index position) {
  return std::upper_bound(boundaries.begin(), boundaries.end(), position) - boundaries.begin() - 1;
}

}  // namespace kcts
