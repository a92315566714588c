#pragma once

#include <boost/align/aligned_allocator.hpp>

#include "reference/products/eigen_product.hpp"
#include "reference/tensors/tensor.hpp"

namespace kcts {

/// A dense row-major matrix.
template <class T>
struct Matrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<T, boost::alignment::aligned_allocator<T, 64>> cells;

  /// New cells are zero.
  void resize(Index new_rows, Index new_cols) {
    rows = new_rows;
    cols = new_cols;
    cells.resize(rows * cols);
  }
  [[nodiscard]] T* row(Index i) { return cells.data() + i * cols; }
  [[nodiscard]] const T* row(Index i) const { return cells.data() + i * cols; }
};

// Eigen adds each element's terms in order, but for a lone row and for the columns that do not fill
// its registers. A product padded to these sizes has neither, so all vector widths agree on it.
constexpr Index padded_rows(Index rows) { return rows == 1 ? 2 : rows; }
constexpr Index padded_cols(Index cols) { return ceil_div(cols, 48) * 48; }

/// c += a b, with the widest vectors that the processor has.
template <class T>
void multiply_add(const Matrix<T>& a, const Matrix<T>& b, Matrix<T>& c) {
  auto* product = &eigen_product<Isa::baseline, T>;
#ifdef __x86_64__
  if (chosen_isa() == Isa::avx2) product = &eigen_product<Isa::avx2, T>;
  if (chosen_isa() == Isa::avx512) product = &eigen_product<Isa::avx512, T>;
#endif
  product(a.row(0), b.row(0), c.row(0), c.rows, a.cols, c.cols);
}

}  // namespace kcts
