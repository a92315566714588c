#include "reference/ops/shared/flat_tables.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "batch_index_select_backward",
          .summary = "The gradient of batch_index_select.",
          .inputs = FlatTables::inputs_after(
              {"grad_output", "[P]", kWideFloats, "arranged as the forward's output"}),
          .outputs = {{"grad_input", "[E]", "grad_output", "arranged as its inputs"}},
          .attributes = {FlatTables::permute_attribute(), accumulate_attribute()}};
}

Answers reference(const Call& call) {
  const auto tables = std::make_shared<const FlatTables>(call);
  const Tensor& grad = call.input("grad_output");
  require_shape(grad, "grad_output", {tables->first_picked_element.back()});
  // Rows are numbered through all the tables.
  const auto picks =
      std::make_shared<Occurrences>(Tensor(DType::i64, tables->indices.shape(), [=](Index pick) {
        return tables->first_row[segment_of(tables->first_pick, pick)] +
               tables->indices.integer(pick);
      }));
  const auto for_each_term = [=](Index i, auto visit) {
    const Index table = segment_of(tables->first_element, i);
    const Index at = i - tables->first_element[table];
    const Index cols = tables->cols(table);
    for (const auto& entry : picks->of(tables->first_row[table] + at / cols)) {
      visit(grad.value(tables->picked_row(table, entry.second) + at % cols));
    }
  };
  const Index elements = tables->first_element.back();
  Addends addends = addends_from(for_each_term);
  addends.parts.noun = "row";
  addends.parts.of = [=](Index i) {
    const Index table = segment_of(tables->first_element, i);
    const Index cols = tables->cols(table);
    return Parts::row_or_rest(tables->first_row[table] + (i - tables->first_element[table]) / cols,
                              cols);
  };
  return {summed_answer("grad_input", grad.dtype(), {elements}, addends)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
