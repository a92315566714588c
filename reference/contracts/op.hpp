#pragma once

#include <map>
#include <optional>

#include "reference/contracts/attributes.hpp"
#include "reference/contracts/sum.hpp"
#include "support/registry.hpp"

namespace kcts {

using Tensors = std::map<std::string, Tensor>;

/// The name of member `i` of a list operand: `input.0`.
inline std::string member_name(const std::string& list, size_t i) {
  return list + "." + std::to_string(i);
}

/// An op's inputs and attributes. The getters refuse what the contract does not allow.
struct Call {
  Tensors inputs;
  Attributes attributes;
  /// What an implementation gave, if it has run. An op with several right answers follows these
  /// wherever its contract leaves a choice, and nowhere else.
  Tensors observed = {};

  [[nodiscard]] bool has(const std::string& name) const { return inputs.contains(name); }
  [[nodiscard]] const Tensor& input(const std::string& name, const DTypes& dtypes) const;
  [[nodiscard]] const Tensor& input(const std::string& name, const DTypes& dtypes,
                                    size_t least_rank, size_t most_rank) const;
  [[nodiscard]] const Tensor& input(const std::string& name, const DTypes& dtypes,
                                    const Shape& shape) const;
  /// The common length of list operands, which are numbered from 0 without gaps.
  [[nodiscard]] size_t members(const std::vector<std::string>& lists) const;
};

/// One output, as the reference defines it.
struct Answer {
  std::string name;
  Tensor value;
  /// Set if the elements are sums; `value` is then the exact result, rounded once.
  std::optional<Summation> summation = std::nullopt;
  /// Elements that may hold anything. Unset means none.
  std::function<bool(Index)> is_unspecified = nullptr;
  /// Outputs with the same label may be left out, all together. Empty means required.
  std::string optional_set = {};
};

using Answers = std::vector<Answer>;

Answer summed_answer(const std::string& name, DType dtype, const Shape& shape,
                     const Summation& summation);

/// A contract: what is valid, and what the answer is.
struct Op {
  std::string name;
  std::string summary;
  std::vector<Attribute> attributes;
  /// Refuses invalid input at once. The answers' elements are computed when they are read.
  Answers (*reference)(const Call&);
  /// Short i64 inputs that `eval` and `check` also take as `name=1,2,3`.
  std::vector<std::string> inline_inputs = {};
};

inline const Op& find_op(const std::string& name) { return find_named(registry<Op>(), name, "op"); }

/// As matching_names, among the ops.
std::vector<std::string> matching_ops(const std::vector<std::string>& globs);

/// Refuses a tensor that is missing or of another type. `role` is "input" or "output".
const Tensor& operand(const Tensors& tensors, const char* role, const std::string& name,
                      const DTypes& dtypes);
void require_shape(const Tensor& tensor, const std::string& name, const Shape& shape);

/// Refuses an index outside [0, limit), naming the element.
void require_indices(const Tensor& indices, const std::string& name, Index limit);
/// The same, for elements [first, end).
void require_indices(const Tensor& indices, const std::string& name, Index limit, Index first,
                     Index end);

/// Cumulative ends as boundaries, with a leading 0. Refuses ends that fall or pass `limit`.
std::vector<Index> boundaries_of(const Tensor& ends, const std::string& name, Index limit);

/// The segment that holds `position`; the number of segments if it is past the last boundary.
Index segment_of(const std::vector<Index>& boundaries, Index position);

}  // namespace kcts
