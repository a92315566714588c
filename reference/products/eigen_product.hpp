#pragma once

#include "reference/numbers/vectorised.hpp"

namespace kcts {

/// c += a b, for dense row-major matrices of floats or doubles, with one instruction set.
template <Isa kIsa, class T>
void eigen_product(const T* a, const T* b, T* c, int64_t rows, int64_t depth, int64_t cols);

}  // namespace kcts
