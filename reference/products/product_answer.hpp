#pragma once

#include "reference/products/grouped_product.hpp"

namespace kcts {

/// The product, rounded once to `dtype`. A single element comes from the definition, and a slice of
/// them from tiles. Rows or columns past the last offset are unspecified. `shape` is another
/// shape for the same elements.
Answer product_answer(const std::string& name, DType dtype, const GroupedProduct& product,
                      const std::optional<Shape>& shape = std::nullopt);

}  // namespace kcts
