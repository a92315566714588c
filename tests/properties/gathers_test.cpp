// A gather is linear, and its backward op is its transpose: <gather(x), g> = <x, backward(g)>.
// Small integers make both sides exact.
#include <numeric>

#include "laws.hpp"

namespace kcts {
namespace {

/// The names of a differentiable input, of its output, and of their gradients.
struct Path {
  std::string x;
  std::string y;
  std::string grad_y;
  std::string grad_x;
};

struct Gather {
  std::string op;
  Tensors inputs = {};
  std::vector<Path> paths = {};
  Settings settings = {};
  /// What the backward op is told of the inputs that it does not see.
  Tensors sizes = {};
};

std::ostream& operator<<(std::ostream& out, const Gather& gather) {
  out << gather.op;
  for (const auto& [name, value] : gather.settings) out << ' ' << name << '=' << value;
  for (const auto& [name, tensor] : gather.inputs) out << '\n' << name << ": " << tensor;
  return out;
}

// These are called inside a generator, and draw from it.

/// It is f32, which holds the sum of any number of terms that is drawn here.
Tensor draw_values(const Shape& shape) {
  return *tensors(DType::f32, shape, small_integers(DType::f32));
}

std::vector<Index> draw_indices(Index count, Index limit) {
  return count == 0 ? std::vector<Index>() : *lists(count, between(0, limit - 1));
}

std::vector<Index> draw_some_indices(Index limit) {
  return draw_indices(limit == 0 ? 0 : *between(0, 8), limit);
}

Shape draw_shape_with_rows(Index rows) {
  Shape shape = *lists(*between(0, 2), between(1, 3));
  shape.insert(shape.begin(), rows);
  return shape;
}

Index total_of(const std::vector<Index>& lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), Index{0});
}

std::vector<Index> offsets_of(const std::vector<Index>& lengths) {
  std::vector<Index> offsets = {0};
  for (const Index length : lengths) offsets.push_back(offsets.back() + length);
  return offsets;
}

void append(std::vector<Index>& list, const std::vector<Index>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

Gather draw_group_index_select() {
  const DType index = *types_among(kIndexTypes);
  const std::vector<Index> rows = *lists(*between(1, 3), between(0, 6));
  Gather gather{.op = "group_index_select", .sizes = {{"rows", Tensor::of_integers(index, rows)}}};
  for (size_t i = 0; i < rows.size(); ++i) {
    gather.inputs.emplace(member_name("input", i), draw_values(draw_shape_with_rows(rows[i])));
    gather.inputs.emplace(member_name("indices", i),
                          Tensor::of_integers(index, draw_some_indices(rows[i])));
    gather.paths.push_back({member_name("input", i), member_name("output", i),
                            member_name("grad", i), member_name("grad_input", i)});
  }
  return gather;
}

Gather draw_batch_index_select() {
  const DType index = *types_among(kIndexTypes);
  const Index tables = *between(1, 3);
  const bool side_by_side = *between(0, 1) == 1;
  const std::vector<Index> counts =
      side_by_side ? std::vector<Index>(tables, *between(0, 6)) : *lists(tables, between(0, 6));
  const std::vector<Index> rows = *lists(tables, between(1, 5));
  const std::vector<Index> columns = *lists(tables, between(0, 5));
  std::vector<Index> indices;
  Index elements = 0;
  for (Index t = 0; t < tables; ++t) {
    append(indices, draw_indices(counts[t], rows[t]));
    elements += rows[t] * columns[t];
  }
  return {.op = "batch_index_select",
          .inputs = {{"inputs", draw_values({elements})},
                     {"indices", Tensor::of_integers(index, indices)},
                     {"input_num_indices", Tensor::of_integers(index, counts)},
                     {"input_rows", Tensor::of_integers(index, rows)},
                     {"input_columns", Tensor::of_integers(index, columns)}},
          .paths = {{"inputs", "output", "grad_output", "grad_input"}},
          .settings = {{"permute_output_dim_0_1", side_by_side ? "true" : "false"}}};
}

Gather draw_jagged_index_select() {
  const DType index = *types_among(kIndexTypes);
  const std::vector<Index> lengths = *lists(*between(0, 6), between(0, 4));
  const Index rows = total_of(lengths) + *between(0, 2);
  return {
      .op = "jagged_index_select",
      .inputs = {{"values", draw_values(draw_shape_with_rows(rows))},
                 {"lengths", Tensor::of_integers(index, lengths)},
                 {"indices", Tensor::of_integers(index, draw_some_indices(std::ssize(lengths)))}},
      .paths = {{"values", "output", "grad", "grad_input"}},
      .sizes = {{"num_output_rows", Tensor::of_integers(index, {rows})}}};
}

Gather draw_keyed_jagged_index_select() {
  const DType index = *types_among(kIndexTypes);
  const Index keys = *between(1, 3);
  const Index batch = *between(1, 4);
  const std::vector<Index> lengths = *lists(keys * batch, between(0, 4));
  const Index rows = total_of(lengths) + *between(0, 2);
  const bool implies_batch = keys == 1 && *between(0, 1) == 0;
  Gather gather{.op = "keyed_jagged_index_select",
                .inputs = {{"values", draw_values({rows})},
                           {"lengths", Tensor::of_integers(index, lengths)},
                           {"indices", Tensor::of_integers(index, draw_some_indices(batch))}},
                .paths = {{"values", "output", "grad", "grad_input"}},
                .settings = {{"batch_size", std::to_string(implies_batch ? 0 : batch)}},
                .sizes = {{"num_output_rows", Tensor::of_integers(index, {rows})}}};
  if (*between(0, 1) == 1) {
    gather.inputs.emplace("offsets", Tensor::of_integers(index, offsets_of(lengths)));
  }
  return gather;
}

/// Tables may have gaps between them, and may be shared by neighbouring features.
Gather draw_embedding_bag() {
  const DType index = *types_among(kIndexTypes);
  const Index batch = *between(1, 3);
  std::vector<Index> first_rows;
  std::vector<Index> starts;
  std::vector<Index> widths;
  std::vector<Index> bag_sizes;
  std::vector<Index> indices;
  Index all_rows = 0;
  Index elements = 0;
  for (const Index features : *lists(*between(1, 3), between(1, 2))) {
    const Index rows = *between(1, 4);
    const Index width = *between(0, 4);
    elements += *between(0, 2);
    first_rows.insert(first_rows.end(), features, all_rows);
    starts.insert(starts.end(), features, elements);
    widths.insert(widths.end(), features, width);
    const std::vector<Index> sizes = *lists(features * batch, between(0, 3));
    append(bag_sizes, sizes);
    append(indices, draw_indices(total_of(sizes), rows));
    all_rows += rows;
    elements += rows * width;
  }
  first_rows.push_back(all_rows);
  return {.op = "embedding_bag",
          .inputs = {{"dev_weights", draw_values({elements})},
                     {"hash_size_cumsum", Tensor::of_integers(index, first_rows)},
                     {"indices", Tensor::of_integers(index, indices)},
                     {"offsets", Tensor::of_integers(index, offsets_of(bag_sizes))},
                     {"weights_offsets", Tensor::of_integers(index, starts)},
                     {"D_offsets", Tensor::of_integers(index, offsets_of(widths))}},
          .paths = {{"dev_weights", "output", "grad_output", "grad_dev_weights"}}};
}

/// The inputs and outputs of the forward op, and of the backward op on drawn gradients.
Tensors draw_both_passes(const Gather& gather) {
  Tensors forward = outputs_of(gather.op, gather.inputs, gather.settings);
  Tensors all = gather.inputs;
  all.insert(gather.sizes.begin(), gather.sizes.end());
  for (const Path& path : gather.paths) {
    all.emplace(path.grad_y, draw_values(forward.at(path.y).shape()));
  }
  all.merge(outputs_of(gather.op + "_backward", all, gather.settings));
  all.merge(forward);
  return all;
}

double inner_product(const Tensor& a, const Tensor& b) {
  RC_ASSERT(a.shape() == b.shape());
  double sum = 0;
  for (Index i = 0; i < a.size(); ++i) sum += a.value(i) * b.value(i);
  return sum;
}

rc::Gen<Gather> gathers(Gather (*draw)()) { return rc::gen::exec(draw); }

void assert_adjoint(const Gather& gather) {
  const Tensors all = draw_both_passes(gather);
  for (const Path& path : gather.paths) {
    RC_ASSERT(inner_product(all.at(path.y), all.at(path.grad_y)) ==
              inner_product(all.at(path.x), all.at(path.grad_x)));
  }
}

RC_GTEST_PROP(AdjointLaws, GroupIndexSelect, ()) {
  assert_adjoint(*gathers(draw_group_index_select));
}

RC_GTEST_PROP(AdjointLaws, BatchIndexSelect, ()) {
  assert_adjoint(*gathers(draw_batch_index_select));
}

RC_GTEST_PROP(AdjointLaws, JaggedIndexSelect, ()) {
  assert_adjoint(*gathers(draw_jagged_index_select));
}

RC_GTEST_PROP(AdjointLaws, KeyedJaggedIndexSelect, ()) {
  assert_adjoint(*gathers(draw_keyed_jagged_index_select));
}

RC_GTEST_PROP(AdjointLaws, EmbeddingBag, ()) { assert_adjoint(*gathers(draw_embedding_bag)); }

RC_GTEST_PROP(FastPathLaws, SlicesOfGathersAndTheirGradientsHoldTheirBits, ()) {
  const std::array draws = {draw_group_index_select, draw_batch_index_select,
                            draw_jagged_index_select, draw_keyed_jagged_index_select,
                            draw_embedding_bag};
  const Gather gather = *gathers(draws.at(*between(0, draws.size() - 1)));
  const Tensors all = draw_both_passes(gather);
  for (const Path& path : gather.paths) {
    for (const Tensor& output : {all.at(path.y), all.at(path.grad_x)}) {
      assert_reads_as_defined(output, *slices(output.size()));
    }
  }
}

}  // namespace
}  // namespace kcts
