// A softmax and its gradient. bounds/bound.cpp derives the bounds that use these.
#include "reference/numbers/reductions.hpp"
#include "reference/tensors/memo.hpp"
#include "tolerances/sums/analysis.hpp"

namespace kcts {
namespace {

struct SoftmaxColumn {
  ColumnSoftmax softmax;
  Share share;  // but for an element's own value and gap
};

SoftmaxColumn softmax_column(std::span<const float> x) {
  const ColumnSoftmax softmax = ColumnSoftmax::over(x);
  Share share{.total = softmax.total};
  for (const float value : x) {
    const double gap = softmax.largest - value;
    if (std::isinf(gap)) continue;
    share.spread += gap * std::exp(-0.99 * gap);
    ++share.length;
    if (gap != 0) ++share.lesser;
  }
  return {softmax, share};
}

struct GradientColumn {
  Sum negated_dot;
  double typical_difference;  // of grad - dot, if the terms have random signs
};

std::vector<Term> negated_products(std::span<const float> grad, std::span<const float> y) {
  std::vector<Term> terms(grad.size());
  for (size_t i = 0; i < terms.size(); ++i) terms[i] = Term::plain(-(double{grad[i]} * y[i]));
  return terms;
}

GradientColumn gradient_column(std::span<const float> grad, std::span<const float> y) {
  Sum sum{.total = 0 - dot(grad, y), .rounds_products = true};
  double squares = 0;
  for (const Term& term : negated_products(grad, y)) {
    sum.note(term);
    squares += term.value * term.value;
  }
  return {sum, std::sqrt(dot(grad, grad) / static_cast<double>(grad.size()) + squares)};
}

}  // namespace

Analysis analyse_form(const Softmax& softmax, const Tensor& output) {
  const Tensor& x = softmax.x;
  const Columns& columns = softmax.columns;
  const auto column_at = memoized(
      columns.count, [=](Index column) { return softmax_column(columns.read(x, column)); });
  const auto share_at = [=](Index i) {
    auto [of_column, share] = column_at(columns.of(i));
    const double input = x.value(i);
    share.value = of_column.at(input);
    share.gap = of_column.largest - input;
    return share;
  };
  const auto terms_of = [=](Index column) {
    const double largest = column_at(column).softmax.largest;
    std::vector<Term> terms;
    for (const float input : columns.read(x, column)) {
      terms.push_back(Term::plain(std::exp(input - largest)));
    }
    return terms;
  };
  return {.operands = output.dtype(),
          .parts = columns.parts,
          .share = share_at,
          .columns = {columns.count, columns.of, terms_of}};
}

Analysis analyse_form(const SoftmaxGradient& gradient, const Tensor& output) {
  const Tensor& grad = gradient.grad;
  const Tensor& y = gradient.y;
  const Columns& columns = gradient.columns;
  const auto column_at = memoized(columns.count, [=](Index column) {
    return gradient_column(columns.read(grad, column), columns.read(y, column));
  });
  const auto sum_at = [=](Index i) {
    Sum sum = column_at(columns.of(i)).negated_dot;
    sum.add(grad.value(i));
    sum.scale = y.value(i);
    return sum;
  };
  const auto terms_of = [=](Index column) {
    return negated_products(columns.read(grad, column), columns.read(y, column));
  };
  const auto typical_size = [=](Index i) {
    return std::fabs(y.value(i)) * column_at(columns.of(i)).typical_difference;
  };
  return {.operands = output.dtype(),
          .parts = columns.parts,
          .sum = sum_at,
          .columns = {columns.count, columns.of, terms_of, typical_size}};
}

}  // namespace kcts
