// Guesses at the cause of a failure. Each is made only where chance would hardly explain the signs.
#pragma once

#include "tolerances/bounds/tolerance.hpp"
#include "tolerances/sums/sum.hpp"

namespace kcts {

/// Looks for results that were cut short in their last rounding, in a fair sample of the elements.
class Truncation {
 public:
  void add(DType dtype, const Sum& sum, Bits got);
  void merge(const Truncation& other);
  /// A line to add to a finding's evidence, with its line break in front; or nothing.
  [[nodiscard]] std::string hint(DType dtype) const;

 private:
  Index seen_ = 0;
  Index agreeing_ = 0;   // with the exact result, truncated
  Index telling_ = 0;    // where that is not the nearest value
  Index truncated_ = 0;  // telling and agreeing
  Index decisive_ = 0;   // truncated, and with so few terms that nothing else can have rounded
};

/// Whether it says anything that the wrong elements of an output hold the bits that it began with.
/// `holding` of them do, and `all_do` if no other is wrong.
bool suggests_unwritten(DType dtype, const Tolerance& tolerance, bool is_sum, Bits untouched,
                        Index holding, bool all_do);

}  // namespace kcts
