// The operands of a product that has scales.
#pragma once

#include "device/interface/grouped_product.hpp"
#include "device/interface/swizzle.hpp"

namespace kcts::kernels {

/// A number for each group, line (row of a, or column of b) and block of k. The view has a batch
/// for each group and a row for each `sharing` lines, with a stride of 0 where they have the same.
struct LineTable {
  BlockScales numbers;  // its view is all zeros if the operand is absent
  int64_t sharing;
  int64_t group_rows;  // from one group's rows to the next one's, if they are swizzled
};

struct Scaling {
  LineTable of_a;
  LineTable of_b;
  int64_t block;  // the terms that share their scales; 0 if the scales are those of whole sums
};

struct ScaledProduct {
  Product product;
  Scaling scaling;
  LineTable alpha;
  LineTable bias;
};

KCTS_INLINE bool is_packed(Type type) { return type == Type::e2m1x2 || type == Type::u8; }

/// The number of elements in a row of a.
KCTS_INLINE int64_t depth_of(const View& a) { return is_packed(a.type) ? 2 * a.cols : a.cols; }

}  // namespace kcts::kernels
