// The functions that only a user's reference has, on intervals. Each allows for the approximate
// instruction that a GPU has for it, except tanh, whose instruction keeps only 11 bits.
#pragma once

#include "tolerances/intervals/interval.hpp"

namespace kcts::functions {

Interval expm1(const Interval& a);
Interval log(const Interval& a);
Interval log1p(const Interval& a);
Interval sqrt(const Interval& a);
Interval tanh(const Interval& a);
Interval erf(const Interval& a);
Interval erfc(const Interval& a);
Interval sin(const Interval& a);
Interval cos(const Interval& a);
Interval atan(const Interval& a);
Interval power(const Interval& base, const Interval& exponent);

}  // namespace kcts::functions
