#include "reference/jagged.hpp"
#include "reference/memo.hpp"

namespace kcts {
namespace {

/// grad_input = output x (grad_output - the column's sum of grad_output x output).
Answers reference(const Call& call) {
  const Tensor& grad = call.input("grad_output", kWideFloats, 1, 2);
  const Tensor& output = call.input("output", {grad.dtype()}, grad.shape());
  const JaggedColumns columns(call, grad);
  const auto negated_dot = memoized(columns.count(), [=](Index column) {
    Sum sum{.rounds_products = true};
    columns.for_each_element(column, [&](Index i) {
      const double product = grad.value(i) * output.value(i);
      sum.add({-product, std::fabs(product)});
    });
    return sum;
  });
  const auto sum_at = [=](Index i) {
    const std::optional<Index> column = columns.column_of(i);
    if (!column) return Sum();
    Sum sum = negated_dot(*column);
    sum.add({grad.value(i), std::fabs(grad.value(i))});
    sum.scale = output.value(i);
    return sum;
  };
  // A column's elements share one sum and its error, so no aggregate limit applies.
  Answer answer = summed_answer("grad_input", grad.dtype(), grad.shape(),
                                {.operands = grad.dtype(), .sum = sum_at});
  answer.is_unspecified = [=](Index i) { return !columns.column_of(i); };
  return {answer};
}

const Registration<Op> registration({.name = "jagged_softmax_backward",
                                     .summary = "grad_output, output, x_offsets -> grad_input",
                                     .attributes = JaggedColumns::attributes(),
                                     .reference = reference});

}  // namespace
}  // namespace kcts
