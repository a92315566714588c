// Eigen picks its vectors when it is compiled, so this file is compiled once for each KCTS_ISA,
// with the namespace Eigen renamed to match. The linker keeps any one copy of an inline function,
// so use nothing here that other files share: they could end up running it with AVX.
#include "reference/products/eigen_product.hpp"

#define EIGEN_DONT_PARALLELIZE  // OpenMP's threads take whole tiles instead
#define EIGEN_NO_CPUID          // or the sizes of the caches would decide where a sum is split
#include <Eigen/Core>

namespace kcts {

template <Isa kIsa, class T>
void eigen_product(const T* a, const T* b, T* c, int64_t rows, int64_t depth, int64_t cols) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Matrix::Map(c, rows, cols).noalias() += Matrix::Map(a, rows, depth) * Matrix::Map(b, depth, cols);
}

template void eigen_product<Isa::KCTS_ISA>(const float*, const float*, float*, int64_t, int64_t,
                                           int64_t);
template void eigen_product<Isa::KCTS_ISA>(const double*, const double*, double*, int64_t, int64_t,
                                           int64_t);

}  // namespace kcts
