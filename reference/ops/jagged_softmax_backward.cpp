#include "reference/numbers/reductions.hpp"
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

/// grad_input = output x (grad_output - the column's sum of grad_output x output).
Answers reference(const Call& call) {
  const Tensor& grad = call.input("grad_output");
  const Tensor& output = call.input("output");
  require_shape(output, "output", grad.shape());
  const JaggedColumns jagged(call, grad);
  const Columns columns = jagged.all();
  const auto dot_of = memoized(columns.count, [=](Index column) {
    return dot(columns.read(grad, column), columns.read(output, column));
  });
  const Tensor grad_input(grad.dtype(), grad.shape(), [=](Index i) -> Bits {
    const std::optional<Index> column = jagged.column_of(i);
    if (!column) return 0;
    return encode(grad.dtype(),
                  output.value(i) * sum_of(std::array{grad.value(i), -dot_of(*column)}));
  });
  return {{.name = "grad_input",
           .value = grad_input,
           .summation = SoftmaxGradient{grad, output, columns},
           .is_unspecified = [=](Index i) { return !jagged.column_of(i); }}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
