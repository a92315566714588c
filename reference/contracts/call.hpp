#pragma once

#include <map>
#include <string>

#include "reference/contracts/attributes.hpp"
#include "reference/tensors/tensor.hpp"

namespace kcts {

struct Architecture;

using Tensors = std::map<std::string, Tensor>;

/// `input`, for `input.0` and for `input`.
inline std::string list_of(std::string_view member) {
  return std::string(member.substr(0, member.find('.')));
}

/// The name of member `i` of a list operand: `input.0`.
inline std::string member_name(const std::string& list, size_t i) {
  return list + "." + std::to_string(i);
}

/// An op's inputs and attributes.
struct Call {
  Tensors inputs;
  Attributes attributes;
  /// What an implementation gave, if it has run. An op with several right answers follows these
  /// wherever its contract leaves a choice, and nowhere else.
  Tensors observed = {};
  /// Where it ran, while it is judged. Only a user's reference needs it, for its matrix products.
  const Architecture* arch = nullptr;

  [[nodiscard]] bool has(const std::string& name) const { return inputs.contains(name); }
  /// Refuses an input that is missing.
  [[nodiscard]] const Tensor& input(const std::string& name) const;
  /// The length of a list operand, whose members are numbered from 0.
  [[nodiscard]] size_t members(const std::string& list) const;
};

/// Refuses a tensor that is missing. `role` is "input" or "output".
const Tensor& operand(const Tensors& tensors, const char* role, const std::string& name);
size_t count_members(const Tensors& tensors, const std::string& list);

// For the rules that a signature cannot state. Each refuses with the tensor or its element named.

void require_type(const Tensor& tensor, const std::string& name, const DTypes& dtypes);
void require_rank(const Shape& shape, const std::string& name, size_t least, size_t most);
void require_shape(const Tensor& tensor, const std::string& name, const Shape& shape);
/// Every index lies in [0, limit).
void require_indices(const Tensor& indices, const std::string& name, Index limit);
/// The same, for elements [first, end).
void require_indices(const Tensor& indices, const std::string& name, Index limit, Index first,
                     Index end);
/// Cumulative ends as boundaries, with a leading 0. Refuses ends that fall or exceed `limit`.
std::vector<Index> boundaries_of(const Tensor& ends, const std::string& name, Index limit);
/// The segment that holds `position`; the number of segments if it is past the last boundary.
Index segment_of(const std::vector<Index>& boundaries, Index position);

}  // namespace kcts
