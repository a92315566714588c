// rounding.hpp's conversions, for many values at a time. That file is the definition, and tests
// hold these to it bit for bit.
#pragma once

#include <cstddef>
#include <span>

#include "reference/numbers/rounding.hpp"

namespace kcts {

/// The types of kCastTypes: f32 holds all their values. Only these are taken here.
constexpr bool is_within_f32(DType dtype) { return dtype <= DType::e5m2fnuz; }

void decode_all(DType dtype, const std::byte* from, std::span<float> values);

/// These round to nearest even.
void encode_all(DType dtype, std::span<const float> values, Saturation saturation, std::byte* to);
void encode_all(DType dtype, std::span<const double> values, Saturation saturation, std::byte* to);

/// Whether each of `count` pairs of elements has the same bits, or is two NaNs.
bool same_numbers(DType dtype, const std::byte* one, const std::byte* other, size_t count);

}  // namespace kcts
