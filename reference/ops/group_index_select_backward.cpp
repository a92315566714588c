#include "reference/ops/shared/rows.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  const DType dtype = call.input("grad.0", kWideFloats).dtype();
  const DType index_type = call.input("indices.0", kIndexTypes).dtype();
  const size_t members = call.members({"grad", "indices"});
  const Tensor& rows = call.input("rows", kIndexTypes, 0, 1);
  require(rows.size() == static_cast<Index>(members),
          "'rows' has {} entries, but must have one for each of {} members", rows.size(), members);
  Answers answers;
  for (size_t i = 0; i < members; ++i) {
    const Tensor& grad = call.input(member_name("grad", i), {dtype}, 1, kMostRowRank);
    const Tensor& indices = call.input(member_name("indices", i), {index_type}, Shape{grad.dim(0)});
    Shape shape = grad.shape();
    shape[0] = rows.integer(static_cast<Index>(i));
    require(shape[0] >= 0, "rows[{}] = {} is negative", i, shape[0]);
    require_indices(indices, member_name("indices", i), shape[0]);
    answers.push_back(summed_answer(member_name("grad_input", i), dtype, shape,
                                    scatter_rows(grad, indices, shape[0])));
  }
  return answers;
}

const Registration<Op> registration({.name = "group_index_select_backward",
                                     .summary = "grad.i, indices.i, rows -> grad_input.i",
                                     .attributes = {accumulate_attribute()},
                                     .reference = reference,
                                     .inline_inputs = {"rows"}});

}  // namespace
}  // namespace kcts
