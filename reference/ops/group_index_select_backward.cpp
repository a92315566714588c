#include "reference/ops/shared/offsets.hpp"
#include "reference/ops/shared/rows.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "group_index_select_backward",
          .summary = "The gradient of group_index_select.",
          .inputs = {Operand{"grad", "[N, ...]", kWideFloats, "of each output"}.list_of_one_type(),
                     Operand{"indices", "[N]", kIndexTypes, "as in the forward"}.list_of_one_type(),
                     Operand{"rows", "[] | [L]", kIndexTypes, "each member's R"}.given_inline()},
          .outputs =
              {Operand{"grad_input", "[R, ...]", "grad", "rows of grad.i, added by index"}.list()},
          .attributes = {accumulate_attribute()}};
}

Answers reference(const Call& call) {
  const size_t members = call.members("grad");
  const Tensor& rows = call.input("rows");
  require(rows.size() == static_cast<Index>(members),
          "'rows' has {} entries, but must have one for each of {} members", rows.size(), members);
  Answers answers;
  for (size_t i = 0; i < members; ++i) {
    const Tensor& grad = call.input(member_name("grad", i));
    const Tensor& indices = call.input(member_name("indices", i));
    Shape shape = grad.shape();
    shape[0] = size_at(call, "rows", static_cast<Index>(i));
    require_indices(indices, member_name("indices", i), shape[0]);
    answers.push_back(summed_answer(member_name("grad_input", i), grad.dtype(), shape,
                                    scatter_rows(grad, indices)));
  }
  return answers;
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
