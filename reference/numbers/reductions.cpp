#include "reference/numbers/reductions.hpp"

// Vectors would make the order of additions depend on their width and on the data's alignment.
#define EIGEN_DONT_VECTORIZE
#include <Eigen/Core>
#include <cmath>

namespace kcts {
namespace {

template <class T>
auto vector(std::span<const T> values) {
  return Eigen::Map<const Eigen::VectorX<T>>(values.data(), std::ssize(values));
}

auto in_f64(std::span<const float> values) { return vector(values).cast<double>(); }

}  // namespace

double sum_of(std::span<const double> terms) { return 0.0 + vector(terms).sum(); }

double dot(std::span<const float> a, std::span<const float> b, double scale_a, double scale_b) {
  return (in_f64(a) * scale_a).dot(in_f64(b) * scale_b);
}

double maximum_of(std::span<const double> values) {
  return vector(values).redux([](double a, double b) {
    return std::isnan(a) || b > a || (b == a && std::signbit(a)) ? b : a;
  });
}

float amax_of(std::span<const float> values, Nans nans) {
  if (values.empty()) return 0;
  const auto magnitudes = vector(values).cwiseAbs();
  if (nans == Nans::keep) return magnitudes.maxCoeff<Eigen::PropagateNaN>();
  return magnitudes.array().isNaN().select(0.0F, magnitudes).maxCoeff();
}

ColumnSoftmax ColumnSoftmax::over(std::span<const float> column) {
  const double largest = in_f64(column).maxCoeff<Eigen::PropagateNumbers>();
  return {largest, (in_f64(column).array() - largest).exp().sum()};
}

double ColumnSoftmax::at(double x) const { return std::exp(x - largest) / total; }

}  // namespace kcts
