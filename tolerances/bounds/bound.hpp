#pragma once

#include "tolerances/bounds/tolerance.hpp"
#include "tolerances/sums/sum.hpp"

namespace kcts {

/// What a correct implementation may give for one sum, in any order of additions.
struct Bound {
  double exact;  // the true value
  double error;  // the most that the value can be off before its last rounding; 0 if none can occur
  bool may_overflow_up;
  bool may_overflow_down;
  double extra_above = 0;  // where a value can be further above `exact` than below it

  [[nodiscard]] double error_above() const { return error + extra_above; }

  [[nodiscard]] bool accepts(DType dtype, double got) const;
};

/// How far below and above its exact value the additions are likely to leave an unscaled sum.
struct Leeway {
  double below = std::numeric_limits<double>::infinity();
  double above = std::numeric_limits<double>::infinity();
};

/// In the worst case.
Bound bound_for(const Sum& sum, const std::vector<Stage>& stages);
/// For a sum whose terms are exact: as likely to hold as the leeway is.
Bound bound_for(const Sum& sum, const std::vector<Stage>& stages, const Leeway& leeway);

/// A softmax, and its gradient. These hold in the worst case, unless a column's sum has a leeway.
Bound bound_for(const Share& share, const std::vector<Stage>& stages, const Leeway& leeway = {});
Bound bound_with_rounded_products(const Sum& sum, const Stage& stage, const Leeway& leeway = {});

/// The part of Bound::error that comes from scaling and from underflow, not from adding.
double finishing_error(const Sum& sum);

/// The part of Bound::error that is not relative to the terms' size, for a sum of `stage`'s type.
double underflow_error(const Sum& sum, const Stage& stage);

/// The least error before the last rounding that explains `got`, with its sign.
double error_before_rounding(DType dtype, Bits got, double exact);

}  // namespace kcts
