#include "reference/ops/shared/jagged.hpp"
#include "reference/tensors/memo.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "jagged_softmax_backward",
          .summary = "The gradient of jagged_softmax.",
          .inputs = {{"grad_output", "[R, D] | [R]", kWideFloats, "of the forward's output"},
                     {"output", "[R, D] | [R]", "grad_output", "the forward's output"},
                     JaggedColumns::offsets_operand()},
          .outputs = {{"grad_input", "[R, D] | [R]", "grad_output", "of its values"}},
          .attributes = JaggedColumns::attributes()};
}

struct Column {
  Sum negated_dot{.rounds_products = true};
  double squares_of_grad = 0;
  double squares_of_terms = 0;
};

/// grad_input = output x (grad_output - the column's sum of grad_output x output).
Answers reference(const Call& call) {
  const Tensor& grad = call.input("grad_output");
  const Tensor& output = call.input("output");
  require_shape(output, "output", grad.shape());
  const JaggedColumns columns(call, grad);
  const auto term_at = [=](Index i) {
    const double product = grad.value(i) * output.value(i);
    return Term{-product, std::fabs(product)};
  };
  const auto column_at = memoized(columns.count(), [=](Index number) {
    Column column;
    columns.for_each_element(number, [&](Index i) {
      const Term term = term_at(i);
      column.negated_dot.add(term);
      column.squares_of_terms += term.value * term.value;
      column.squares_of_grad += grad.value(i) * grad.value(i);
    });
    return column;
  });
  const auto sum_at = [=](Index i) {
    const std::optional<Index> number = columns.column_of(i);
    if (!number) return Sum();
    Sum sum = column_at(*number).negated_dot;
    sum.add({grad.value(i), std::fabs(grad.value(i))});
    sum.scale = output.value(i);
    return sum;
  };
  Summation summation{.operands = grad.dtype(), .sum = sum_at};
  columns.describe(summation);
  summation.columns.terms = [=](Index number, std::vector<Term>& terms) {
    columns.for_each_element(number, [&](Index i) { terms.push_back(term_at(i)); });
  };
  summation.columns.typical_size = [=, column_of = summation.columns.of](Index i) {
    const Column column = column_at(column_of(i));
    const auto rows = static_cast<double>(column.negated_dot.length);
    return std::fabs(output.value(i)) *
           std::sqrt(column.squares_of_grad / rows + column.squares_of_terms);
  };
  Answer answer = summed_answer("grad_input", grad.dtype(), grad.shape(), summation);
  answer.is_unspecified = [=](Index i) { return !columns.column_of(i); };
  return {answer};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
