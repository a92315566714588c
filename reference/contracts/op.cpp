#include "reference/contracts/op.hpp"

#include <algorithm>

#include "reference/contracts/inputs_read.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct Watch {
  const Call* call = nullptr;  // a reference may make calls of its own
  std::set<std::string>* names = nullptr;
};
thread_local Watch watch;

}  // namespace

Answers answers_noting_inputs(const Op& op, const Call& call, std::set<std::string>& names) {
  watch = {&call, &names};
  const std::unique_ptr<Watch, void (*)(Watch*)> stop(&watch, [](Watch* ended) { *ended = {}; });
  return op.reference(call);
}

const Tensor& operand(const Tensors& tensors, const char* role, const std::string& name,
                      const DTypes& dtypes) {
  if (!tensors.contains(name)) {
    std::vector<std::string> found;
    for (const auto& entry : tensors) found.push_back(excerpt(entry.first));
    refuse("the {} tensor '{}' is missing; found: {}", role, name,
           found.empty() ? "none" : excerpt(join(found, ", ")));
  }
  const Tensor& tensor = tensors.at(name);
  if (std::count(dtypes.begin(), dtypes.end(), tensor.dtype()) == 0) {
    refuse("'{}' has type {}, but must be {}", name, name_of(tensor.dtype()),
           join(names_of(dtypes), " or "));
  }
  return tensor;
}

void require_shape(const Tensor& tensor, const std::string& name, const Shape& shape) {
  if (tensor.shape() == shape) return;
  refuse("'{}' has shape {}, but must have {}", name, to_string(tensor.shape()), to_string(shape));
}

std::vector<std::string> matching_ops(const std::vector<std::string>& globs) {
  return matching_names(keys_of(registry<Op>()), globs, "op");
}

const Tensor& Call::input(const std::string& name, const DTypes& dtypes) const {
  if (watch.call == this) watch.names->insert(name);
  return operand(inputs, "input", name, dtypes);
}

const Tensor& Call::input(const std::string& name, const DTypes& dtypes, size_t least_rank,
                          size_t most_rank) const {
  const Tensor& tensor = input(name, dtypes);
  if (tensor.rank() < least_rank || tensor.rank() > most_rank) {
    refuse("'{}' has shape {}, but its rank must be {}", name, to_string(tensor.shape()),
           least_rank == most_rank ? std::to_string(least_rank)
                                   : fmt::format("from {} to {}", least_rank, most_rank));
  }
  return tensor;
}

const Tensor& Call::input(const std::string& name, const DTypes& dtypes, const Shape& shape) const {
  const Tensor& tensor = input(name, dtypes);
  require_shape(tensor, name, shape);
  return tensor;
}

size_t Call::members(const std::vector<std::string>& lists) const {
  // Reading the members then names the first one that is missing.
  size_t longest = 1;
  for (const std::string& list : lists) {
    const auto in_list = [&](const auto& entry) { return entry.first.starts_with(list + "."); };
    longest = std::max<size_t>(longest, std::count_if(inputs.begin(), inputs.end(), in_list));
  }
  return longest;
}

Answer summed_answer(const std::string& name, DType dtype, const Shape& shape,
                     const Summation& summation) {
  const auto rounded = [dtype, sum = summation.sum](Index i) {
    return encode(dtype, sum(i).value());
  };
  const Tensor value(dtype, shape, rounded);
  if (!summation.adds_nothing) return {name, value, summation};
  const auto in_bulk = [value, adds_nothing = summation.adds_nothing](Slice slice, std::byte* to) {
    if (!adds_nothing(slice.first, slice.at(slice.count - 1) + 1)) return value.read(slice, to);
    std::memset(to, 0, slice.count * format_of(value.dtype()).bytes);
  };
  return {name, value.with_slices(in_bulk), summation};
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
