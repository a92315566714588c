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

struct Column {
  double largest = -std::numeric_limits<double>::infinity();
  Share share;
};

/// -infinity gives 0. A NaN, +infinity, or nothing but -infinity makes some gap NaN, and with it
/// the whole column.
Answers reference(const Call& call) {
  const Tensor& values = call.input("values");
  const JaggedColumns columns(call, values);
  const auto column_at = memoized(columns.count(), [=](Index number) {
    Column column;
    columns.for_each_element(
        number, [&](Index i) { column.largest = std::max(column.largest, values.value(i)); });
    columns.for_each_element(number,
                             [&](Index i) { column.share.add(column.largest - values.value(i)); });
    return column;
  });
  const auto share = [=](Index i) -> Share {
    const std::optional<Index> number = columns.column_of(i);
    if (!number) return {.gap = std::numeric_limits<double>::infinity(), .total = 1};
    Column column = column_at(*number);
    column.share.gap = column.largest - values.value(i);
    return column.share;
  };
  const DType dtype = values.dtype();
  Summation summation{.operands = dtype, .share = share};
  columns.describe(summation);
  summation.columns.terms = [=](Index number, std::vector<Term>& terms) {
    const double largest = column_at(number).largest;
    columns.for_each_element(number, [&](Index i) {
      const double term = std::exp(values.value(i) - largest);
      terms.push_back({term, term});
    });
  };
  return {
      {.name = "output",
       .value = {dtype, values.shape(), [=](Index i) { return encode(dtype, share(i).value()); }},
       .summation = summation,
       .is_unspecified = [=](Index i) { return !columns.column_of(i); }}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
