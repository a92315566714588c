#pragma once

#include <functional>
#include <optional>

#include "reference/contracts/signature.hpp"
#include "reference/contracts/sum.hpp"
#include "support/registry.hpp"

namespace kcts {

struct Latitude;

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
  /// Set if an element that is no sum has several right values; `value` is then one of them.
  std::shared_ptr<const Latitude> latitude = nullptr;
  /// The unspecified elements that must not even be written. Unset means none.
  std::function<bool(Index)> is_left_alone = nullptr;
};

using Answers = std::vector<Answer>;

/// Each element is the sum of its terms, rounded once.
Answer summed_answer(const std::string& name, DType dtype, const Shape& shape,
                     const Addends& addends);

/// A contract: which calls are valid, and what their answers are.
class Op : public Signature {
 public:
  /// Is given only calls that fit the signature, and at once refuses those that are invalid in
  /// another way. The answers' elements are computed when they are read.
  using Reference = std::function<Answers(const Call&)>;

  Op(Signature signature, Reference reference);

  /// Refuses a call that breaks the contract.
  [[nodiscard]] Answers answers(const Call& call) const;

 private:
  Reference reference_;
};

inline const Op& find_op(const std::string& name) { return registry<Op>().at(name, "op"); }
/// As matching_names, among the ops.
std::vector<std::string> matching_ops(const std::vector<std::string>& globs);

}  // namespace kcts
