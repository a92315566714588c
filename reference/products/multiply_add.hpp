#pragma once

#include <boost/align/aligned_allocator.hpp>

#include "reference/tensors/tensor.hpp"

namespace kcts {

template <class T>
using Aligned = std::vector<T, boost::alignment::aligned_allocator<T, 64>>;

/// A row-major matrix.
template <class T>
struct Strided {
  T* data;
  Index pitch;
};

struct ProductSize {
  Index rows;
  Index cols;
  Index depth;
};

/// The matrices must have room up to multiples of these.
inline constexpr Index kProductRowUnit = 2;
inline constexpr Index kProductColUnit = 32;

/// c += a b. The product is formed first, and then added.
void multiply_add(Strided<const double> a, Strided<const double> b, Strided<double> c,
                  ProductSize size);
void multiply_add(Strided<const float> a, Strided<const float> b, Strided<float> c,
                  ProductSize size);

}  // namespace kcts
