// What the shapes and types of a scaled product's operands say about its scales.
#pragma once

#include "reference/products/grouped_product.hpp"

namespace kcts {

inline const DTypes kScaledElements = {DType::e4m3fn,   DType::e5m2, DType::e4m3fnuz,
                                       DType::e5m2fnuz, DType::e2m1, DType::u8};
/// f32 for most scalings, e8m0 or its bytes for MX, and e4m3fn for NVFP4.
inline const DTypes kProductScales = {DType::f32, DType::e8m0, DType::u8, DType::e4m3fn};

/// `to`, `scale_block` and `swizzle`.
std::vector<Attribute> scaling_attributes();
Attribute scale_block_attribute();
Attribute product_type_attribute();

/// Each of `scales` `times` times in a row, over and over, for `count` elements in all.
Tensor repeated(const Tensor& scales, Index times, Index count);

/// Whether scaled_grouped_mm's scales are one for each row and one for each column.
bool has_line_scales(const Call& call, const GroupedProduct& product);

/// The product of a call of scaled_grouped_mm, with its scales and its bias.
GroupedProduct scaled_grouped_product(const Call& call);
/// The same for scaled_mm, as one group.
GroupedProduct scaled_dense_product(const Call& call);

}  // namespace kcts
