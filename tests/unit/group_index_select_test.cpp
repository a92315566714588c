#include "calls.hpp"

namespace kcts {
namespace {

double dot(const Tensor& a, const Tensor& b) {
  double sum = 0;
  for (Index i = 0; i < a.size(); ++i) sum += a.value(i) * b.value(i);
  return sum;
}

TEST(GroupIndexSelect, BackwardIsTheAdjointOfForward) {
  for (const Case& drawn : small_cases("group_index_select")) {
    const Problem forward(drawn.with({{"dtype", "f32"}, {"fill", "ramp"}}));
    Tensors inputs = forward.call().inputs;
    inputs.emplace("rows", Tensor::of_integers(DType::i64, drawn.list("rows")));
    for (size_t i = 0; i < forward.answers().size(); ++i) {
      inputs.emplace(member_name("grad", i),
                     Tensor(DType::f32, forward.answers()[i].value.shape(),
                            [](Index j) { return encode(DType::f32, j % 7 - 3); }));
    }
    const Tensors backward = evaluate("group_index_select_backward", inputs);
    for (size_t i = 0; i < forward.answers().size(); ++i) {
      EXPECT_EQ(dot(forward.answers()[i].value, inputs.at(member_name("grad", i))),
                dot(inputs.at(member_name("input", i)), backward.at(member_name("grad_input", i))))
          << drawn.text();
    }
  }
}

TEST(GroupIndexSelect, RefusesAnIndexOutOfRange) {
  const Tensors inputs = {{"input.0", tensor_of(DType::f32, {2, 1}, {1, 2})},
                          {"indices.0", Tensor::of_integers(DType::i64, {0, 2})}};
  EXPECT_THAT([&] { evaluate("group_index_select", inputs); }, refuses("indices.0[1] = 2"));
}

}  // namespace
}  // namespace kcts
