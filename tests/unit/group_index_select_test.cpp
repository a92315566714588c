#include <numeric>

#include "indexing.hpp"

namespace kcts::indexing {
namespace {

TEST(GroupIndexSelect, GroupedEqualsMemberByMember) {
  for (const Case& c : small_cases("group_index_select")) {
    const Problem group(c);
    const Tensors& inputs = group.call().inputs;
    for (size_t i = 0; i < group.answers().size(); ++i) {
      const Tensors alone = evaluate(c.op(), {{"input.0", inputs.at(member_name("input", i))},
                                              {"indices.0", inputs.at(member_name("indices", i))}});
      EXPECT_EQ(bits_in(group.answers()[i].value), bits_in(alone.at("output.0"))) << c.text();
    }
  }
}

/// The rows that a table picks, cut out of batch_index_select's flat tensor of them.
Tensor picked_by(const Case& c, const Tensor& flat, size_t table) {
  const std::vector<Index> count = c.list("count");
  const std::vector<Index> cols = c.list("cols");
  const bool permuted = c.flag("permute_output_dim_0_1");
  Index first = 0;
  for (size_t i = 0; i < table; ++i) first += cols[i] * (permuted ? 1 : count[i]);
  const Index width = cols[table];
  const Index pitch = permuted ? std::accumulate(cols.begin(), cols.end(), Index{0}) : width;
  return {flat.dtype(), {count[table], width}, [=](Index i) {
            return flat.bits(first + i / width * pitch + i % width);
          }};
}

/// Calls `visit(table, its indices, its part of flat)`.
template <class Visit>
void for_each_table(const Case& c, const Tensor& indices, const Tensor& flat, Visit visit) {
  Index pick = 0;
  Index element = 0;
  for (size_t i = 0; i < c.list("count").size(); ++i) {
    const Shape shape = {c.list("rows")[i], c.list("cols")[i]};
    visit(i, part_of(indices, pick, {c.list("count")[i]}), part_of(flat, element, shape));
    pick += c.list("count")[i];
    element += element_count(shape);
  }
}

TEST(BatchIndexSelect, EqualsTableByTable) {
  for (const Case& c : small_cases("batch_index_select")) {
    const Problem batch(c);
    const Tensors& inputs = batch.call().inputs;
    for_each_table(c, inputs.at("indices"), inputs.at("inputs"),
                   [&](size_t i, const Tensor& indices, const Tensor& table) {
                     const Tensors alone = evaluate("group_index_select",
                                                    {{"input.0", table}, {"indices.0", indices}});
                     EXPECT_EQ(bits_in(picked_by(c, batch.answers()[0].value, i)),
                               bits_in(alone.at("output.0")))
                         << c.text();
                   });
  }
}

TEST(BatchIndexSelect, BackwardEqualsTableByTable) {
  for (const Case& c : small_cases("batch_index_select_backward")) {
    const Problem batch(c);
    const Tensors& inputs = batch.call().inputs;
    for_each_table(c, inputs.at("indices"), batch.answers()[0].value,
                   [&](size_t i, const Tensor& indices, const Tensor& sums) {
                     const Tensors alone =
                         evaluate("group_index_select_backward",
                                  {{"grad.0", picked_by(c, inputs.at("grad_output"), i)},
                                   {"indices.0", indices},
                                   {"rows", list({sums.dim(0)})}});
                     EXPECT_EQ(bits_in(sums), bits_in(alone.at("grad_input.0"))) << c.text();
                   });
  }
}

TEST(BatchIndexSelect, RefusesSizesThatDisagreeAndIndicesOutsideTheirTable) {
  const std::string op = "batch_index_select";
  const Tensors valid = {{"inputs", small_integers({8})},
                         {"indices", list({2, 0, 1})},
                         {"input_num_indices", list({1, 2})},
                         {"input_rows", list({4, 2})},
                         {"input_columns", list({1, 2})}};
  EXPECT_EQ(evaluate(op, valid).at("output").shape(), Shape{5});
  expect_refusal(op, valid, {{"indices", list({2, 0, 2})}}, "indices[2] = 2");
  expect_refusal(op, valid, {{"indices", list({2, 0})}}, "adds up to 3");
  expect_refusal(op, valid, {{"inputs", small_integers({9})}}, "must have [8]");
  expect_refusal(op, valid, {{"input_rows", list({4})}}, "'input_rows' has shape [1]");
  expect_refusal(op, valid, {{"input_columns", list({1, -2})}}, "input_columns[1] = -2");
  expect_refusal(op, valid, {{"input_rows", list({4, INT64_MAX})}}, "2^40");
  expect_refusal(op, valid, {}, "input_num_indices[1] = 2", {{"permute_output_dim_0_1", "true"}});
  expect_refusal(op + "_backward", valid, {{"grad_output", small_integers({4})}}, "must have [5]");
}

TEST(GroupIndexSelect, RefusesAnIndexOutOfRange) {
  const Tensors inputs = {{"input.0", tensor_of(DType::f32, {2, 1}, {1, 2})},
                          {"indices.0", Tensor::of_integers(DType::i64, {0, 2})}};
  EXPECT_THAT([&] { evaluate("group_index_select", inputs); }, refuses("indices.0[1] = 2"));
}

}  // namespace
}  // namespace kcts::indexing
