#pragma once

#include "tolerances/rules.hpp"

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

Bound bound_for(const Sum& sum, const std::vector<Stage>& stages);
Bound bound_for(const Share& share, const std::vector<Stage>& stages);

/// The part of Bound::error that comes from scaling and from underflow, not from adding.
double finishing_error(const Sum& sum);

/// The least error before the last rounding that explains `got`, with its sign.
double error_before_rounding(DType dtype, Bits got, double exact);

}  // namespace kcts
