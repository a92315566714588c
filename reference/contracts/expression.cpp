#include "reference/contracts/expression.hpp"

#include <cmath>

#include "reference/numbers/reductions.hpp"

namespace kcts {
namespace {

using Step = Expression::Step;

struct Exact {
  static double of(double value) { return value; }
  static double exp(double value) { return std::exp(value); }
  static double rsqrt(double value) { return 1 / std::sqrt(value); }
  static double round(double value, DType /*dtype*/) { return value; }
  static double sum(std::span<const double> values) { return sum_of(values); }
  static double max(std::span<const double> values) { return maximum_of(values); }
};

Expression step_on(Step step, std::vector<Expression> operands) {
  return Expression({step, std::move(operands)});
}

}  // namespace

Expression::Expression(const Tensor& tensor)
    : Expression({.step = Step::read, .read = [tensor](Index i) { return tensor.value(i); }}) {}

Expression::Expression(double constant)
    : Expression({.step = Step::read, .read = [constant](Index) { return constant; }}) {}

Expression Expression::at(std::function<Index(Index)> index) const {
  return Expression({.step = Step::at, .operands = {*this}, .index = std::move(index)});
}

Expression Expression::maybe_rounded(DType dtype) const {
  return Expression({.step = Step::round, .operands = {*this}, .dtype = dtype});
}

Expression Expression::row_sums(Index rows, Index width) const {
  return Expression({.step = Step::sum, .operands = {*this}, .rows = rows, .width = width});
}

Expression Expression::row_maxima(Index rows, Index width) const {
  return Expression({.step = Step::max, .operands = {*this}, .rows = rows, .width = width});
}

std::function<double(Index)> Expression::exact() const { return evaluator<Exact>(*this); }

Tensor Expression::tensor(DType dtype, const Shape& shape) const {
  return {dtype, shape, [dtype, value = exact()](Index i) { return encode(dtype, value(i)); }};
}

Expression operator-(const Expression& a) { return step_on(Step::negate, {a}); }
Expression operator+(const Expression& a, const Expression& b) {
  return step_on(Step::add, {a, b});
}
Expression operator*(const Expression& a, const Expression& b) {
  return step_on(Step::multiply, {a, b});
}
Expression operator/(const Expression& a, const Expression& b) {
  return step_on(Step::divide, {a, b});
}
Expression exp_of(const Expression& a) { return step_on(Step::exp, {a}); }
Expression rsqrt_of(const Expression& a) { return step_on(Step::rsqrt, {a}); }

}  // namespace kcts
