// Eigen forms the product with the instructions that the program was built for. It cannot choose
// wider ones at run time, so AVX2 and AVX-512 have a kernel here.
#include "reference/multiply_add.hpp"

// Threads take whole tiles, so the order of additions does not depend on their number.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include "reference/vectorised.hpp"

namespace kcts {
namespace {

template <class T>
auto mapped(Strided<T> matrix, Index rows, Index cols) {
  using Plain =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Matrix = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
  return Eigen::Map<Matrix, 0, Eigen::OuterStride<>>(matrix.data, rows, cols, matrix.pitch);
}

/// A patch of c that is kRows high and two vectors wide stays in registers.
template <int kVectorBytes, int kRows, class T>
[[gnu::always_inline]] inline void add_patch(Strided<const T> a, Strided<const T> b, Strided<T> c,
                                             Index depth) {
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;
  constexpr int kLanes = kVectorBytes / sizeof(T);
  Vector sums[kRows][2] = {};
  for (Index k = 0; k < depth; ++k) {
    Vector left;
    Vector right;
    std::memcpy(&left, b.data + k * b.pitch, sizeof left);
    std::memcpy(&right, b.data + k * b.pitch + kLanes, sizeof right);
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      sums[i][0] += a.data[i * a.pitch + k] * left;
      sums[i][1] += a.data[i * a.pitch + k] * right;
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
    for (int half = 0; half < 2; ++half) {
      Vector old;
      std::memcpy(&old, c.data + i * c.pitch + half * kLanes, sizeof old);
      old += half == 0 ? sums[i][0] : sums[i][1];
      std::memcpy(c.data + i * c.pitch + half * kLanes, &old, sizeof old);
    }
  }
}

/// A strip of b stays in the first cache while all the rows of a pass by.
template <int kVectorBytes, class T>
[[gnu::always_inline]] inline void add_patches(Strided<const T> a, Strided<const T> b, Strided<T> c,
                                               ProductSize size) {
  constexpr int kTall = 6;
  for (Index j = 0; j < size.cols; j += 2 * kVectorBytes / Index{sizeof(T)}) {
    for (Index i = 0; i < size.rows;) {
      const Strided<const T> rows{a.data + i * a.pitch, a.pitch};
      const Strided<T> patch{c.data + i * c.pitch + j, c.pitch};
      if (i + kTall <= size.rows) {
        add_patch<kVectorBytes, kTall>(rows, {b.data + j, b.pitch}, patch, size.depth);
        i += kTall;
      } else {
        add_patch<kVectorBytes, kProductRowUnit>(rows, {b.data + j, b.pitch}, patch, size.depth);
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
