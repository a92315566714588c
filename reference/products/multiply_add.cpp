// Eigen forms the product with the instructions that the program was built for. It cannot choose
// wider ones at run time, so AVX2 and AVX-512 have a kernel here.
#include "reference/products/multiply_add.hpp"

// Threads take whole tiles, so the order of additions does not depend on their number.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include "reference/numbers/vectorised.hpp"

namespace kcts {
namespace {

template <class T>
auto mapped(Strided<T> matrix, Index rows, Index cols) {
  using Plain =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Matrix = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
  return Eigen::Map<Matrix, 0, Eigen::OuterStride<>>(matrix.data, rows, cols, matrix.pitch);
}

/// A patch of c that is kRows high and kVectors wide stays in registers.
template <int kVectorBytes, int kRows, int kVectors, class T>
[[gnu::always_inline]] inline void add_patch(Strided<const T> a, Strided<const T> b, Strided<T> c,
                                             Index depth) {
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;
  constexpr int kLanes = kVectorBytes / sizeof(T);
  Vector sums[kRows][kVectors] = {};
  for (Index k = 0; k < depth; ++k) {
    Vector row[kVectors];
#pragma GCC unroll 8
    for (int j = 0; j < kVectors; ++j) {
      Vector loaded;
      std::memcpy(&loaded, b.data + k * b.pitch + j * kLanes, sizeof loaded);
      row[j] = loaded;
    }
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
      for (int j = 0; j < kVectors; ++j) sums[i][j] += a.data[i * a.pitch + k] * row[j];
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < kVectors; ++j) {
      Vector old;
      std::memcpy(&old, c.data + i * c.pitch + j * kLanes, sizeof old);
      old += sums[i][j];
      std::memcpy(c.data + i * c.pitch + j * kLanes, &old, sizeof old);
    }
  }
}

/// A strip of b stays in the first cache while all the rows of a pass by.
template <int kVectorBytes, class T>
[[gnu::always_inline]] inline void add_patches(Strided<const T> a, Strided<const T> b, Strided<T> c,
                                               ProductSize size) {
  constexpr int kTall = 6;
  constexpr int kLanes = kVectorBytes / sizeof(T);
  // AVX-512 has registers enough for a wider patch, which needs fewer loads for each product.
  constexpr int kWide = kVectorBytes == 64 ? kProductColUnit / kLanes : 2;
  for (Index j = 0; j < size.cols; j += Index{kWide} * kLanes) {
    const Strided<const T> strip{b.data + j, b.pitch};
    for (Index i = 0; i < size.rows;) {
      const Strided<const T> rows{a.data + i * a.pitch, a.pitch};
      const Strided<T> patch{c.data + i * c.pitch + j, c.pitch};
      if (i + kTall <= size.rows) {
        add_patch<kVectorBytes, kTall, kWide>(rows, strip, patch, size.depth);
        i += kTall;
      } else {
        add_patch<kVectorBytes, kProductRowUnit, kWide>(rows, strip, patch, size.depth);
        i += kProductRowUnit;
      }
    }
  }
}

template <class T>
void multiply_add_as(Strided<const T> a, Strided<const T> b, Strided<T> c, ProductSize size) {
#ifdef __x86_64__
  if (chosen_isa() == Isa::avx512) return with_avx512([=] { add_patches<64>(a, b, c, size); });
  if (chosen_isa() == Isa::avx2) return with_avx2([=] { add_patches<32>(a, b, c, size); });
#endif
  mapped(c, size.rows, size.cols) +=
      mapped(a, size.rows, size.depth) * mapped(b, size.depth, size.cols);
}

}  // namespace

void multiply_add(Strided<const double> a, Strided<const double> b, Strided<double> c,
                  ProductSize size) {
  multiply_add_as(a, b, c, size);
}

void multiply_add(Strided<const float> a, Strided<const float> b, Strided<float> c,
                  ProductSize size) {
  multiply_add_as(a, b, c, size);
}

}  // namespace kcts
