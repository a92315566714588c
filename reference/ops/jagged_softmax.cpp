#include "reference/numbers/reductions.hpp"
#include "reference/ops/shared/jagged.hpp"
#include "reference/tensors/memo.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "jagged_softmax",
          .summary = "Takes the softmax down each column of each segment.",
          .inputs = {{"values", "[R, D] | [R]", kWideFloats, "the rows"},
                     JaggedColumns::offsets_operand()},
          .outputs = {{"output", "[R, D] | [R]", "values", "the softmax"}},
          .attributes = JaggedColumns::attributes()};
}

/// output = exp(values - their largest) / the column's sum of the same.
Answers reference(const Call& call) {
  const Tensor& values = call.input("values");
  const JaggedColumns jagged(call, values);
  const Columns columns = jagged.all();
  const auto softmax_of = memoized(columns.count, [=](Index column) {
    return ColumnSoftmax::over(columns.read(values, column));
  });
  const Tensor output(values.dtype(), values.shape(), [=](Index i) {
    const std::optional<Index> column = jagged.column_of(i);
    return column ? encode(values.dtype(), softmax_of(*column).at(values.value(i))) : 0;
  });
  return {{.name = "output",
           .value = output,
           .summation = Softmax{values, columns},
           .is_unspecified = [=](Index i) { return !jagged.column_of(i); }}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
