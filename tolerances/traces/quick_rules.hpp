// The rules for ordinary numbers, a vector at a time. rules.hpp is the definition, and a property
// holds these to it.
#pragma once

#include "tolerances/traces/numbers.hpp"
#include "tolerances/traces/step.hpp"

namespace kcts::traces {

/// Whether it has done all `count` elements. Otherwise it sets the flags of those that it has left.
bool apply_quickly(const Step& step, std::span<const Lanes> operands, Index count,
                   const Lanes& out);

/// Sets every value, and the rest too unless one is NaN or subnormal. It is false then.
bool read_quickly(std::span<const float> values, const Lanes& out);

/// Whether each value is a code of `dtype` that its interval rounds to, and no interval is wider
/// than `widest` or flagged. False may also mean that this takes a closer look.
bool plainly_hold(const Lanes& numbers, std::span<const float> values, DType dtype, double widest);

}  // namespace kcts::traces
