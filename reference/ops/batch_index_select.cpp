#include "reference/ops/shared/flat_tables.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "batch_index_select",
          .summary = "Gathers rows from several tables that lie end to end.",
          .inputs = FlatTables::inputs_after(
              {"inputs", "[E]", kWideFloats, "row-major tables, end to end"}),
          .outputs = {{"output", "[P]", "inputs", "the picked rows"}},
          .attributes = {FlatTables::permute_attribute()}};
}

Answers reference(const Call& call) {
  const auto tables = std::make_shared<const FlatTables>(call);
  const Tensor& inputs = call.input("inputs");
  require_shape(inputs, "inputs", {tables->first_element.back()});
  const auto element = [=](Index i) {
    const Index table = tables->permuted
                            ? segment_of(tables->first_col, i % tables->first_col.back())
                            : segment_of(tables->first_picked_element, i);
    const Index cols = tables->cols(table);
    const Index pitch = tables->permuted ? tables->first_col.back() : cols;
    const Index at = i - tables->picked_row(table, tables->first_pick[table]);
    const Index row = tables->indices.integer(tables->first_pick[table] + at / pitch);
    return inputs.bits(tables->first_element[table] + row * cols + at % pitch);
  };
  return {{"output", Tensor(inputs.dtype(), {tables->first_picked_element.back()}, element)}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
