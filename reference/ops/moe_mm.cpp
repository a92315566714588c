#include <algorithm>
#include <numeric>

#include "reference/products/product_answer.hpp"
#include "reference/products/scaling.hpp"

namespace kcts {
namespace {

Signature signature() {
  const DTypes elements = {DType::e4m3fn,   DType::e5m2, DType::e4m3fnuz,
                           DType::e5m2fnuz, DType::bf16, DType::f16};
  return {.name = "moe_mm",
          .summary = "Multiplies each token by the weights of each expert that it is routed to.",
          .inputs = {{"a", "[M, K]", elements, "the tokens"},
                     {"b", "[E, N, K]", "a", "each expert's weights"},
                     {"sorted_ids", "[I]", kIndexTypes,
                      "rows of out, in blocks; M*topk and above is padding"},
                     {"expert_ids", "[B]", kIndexTypes, "each block's expert, or -1"},
                     {"total", "[1]", kIndexTypes, "how many of sorted_ids count"},
                     Operand{"scale_a", "[] | [1] | [M, 1] | [M, ceil(K/128)] | [M, S]", DType::f32,
                             "for the tensor, its rows, or blocks of them"}
                         .optional()
                         .sized_by_reference(),
                     Operand{"scale_b",
                             "[E] | [E, N] | [E, N, 1] | [E, ceil(N/128), ceil(K/128)] | [E, T, U]",
                             DType::f32, "for each expert, its channels, or blocks"}
                         .optional()
                         .sized_by_reference(),
                     Operand{"weights", "[M, topk] | [M*topk]", DType::f32, "the routing weights"}
                         .optional()},
          .outputs = {{"out", "[M, topk, N]", "to", "the products"}},
          .attributes = {Attribute::integer("topk", "1", "the experts that each token has"),
                         Attribute::integer("block_size", "16", "the ids in a block"),
                         Attribute::choice("accumulate", {"fast", "precise"},
                                           "whether sums move to f32 every 128 terms"),
                         product_type_attribute(), scale_block_attribute()}};
}

/// All the rows of the output: each expert's in turn, then those of expert -1, then the unlisted.
struct Routing {
  std::vector<Index> rows;
  std::vector<Index> ends;  // of each expert's rows, and then of expert -1's
};

/// Refuses a total that is not a whole number of the blocks that the lists have.
Index total_of(const Call& call, Index block) {
  const Index total = call.input("total").integer(0);
  const Index ids = call.input("sorted_ids").size();
  const Index blocks = call.input("expert_ids").size();
  require(total >= 0 && total <= ids, "total[0] = {}, but 'sorted_ids' has {} entries", total, ids);
  require(total % block == 0, "total[0] = {} is not a multiple of block_size={}", total, block);
  require(total / block <= blocks, "total[0] = {} is {} blocks, but 'expert_ids' has {} entries",
          total, total / block, blocks);
  return total;
}

Routing routing_of(const Call& call, Index rows, Index experts) {
  const Index block = call.attributes.integer("block_size");
  require(block > 0, "block_size must be at least 1");
  const Tensor& ids = call.input("sorted_ids");
  const Tensor& expert_ids = call.input("expert_ids");
  const Index unlisted = experts + 1;
  std::vector<Index> group_of(rows, unlisted);
  for (Index b = 0, blocks = total_of(call, block) / block; b < blocks; ++b) {
    const Index expert = expert_ids.integer(b);
    require(expert >= -1 && expert < experts, "expert_ids[{}] = {} is neither -1 nor in [0, {})", b,
            expert, experts);
    for (Index i = b * block; i < (b + 1) * block; ++i) {
      const Index id = ids.integer(i);
      require(id >= 0, "sorted_ids[{}] = {} is negative", i, id);
      if (id >= rows) continue;
      require(group_of[id] == unlisted, "sorted_ids[{}] = {} is listed twice", i, id);
      group_of[id] = expert < 0 ? experts : expert;
    }
  }
  std::vector<Index> next(unlisted + 2);
  for (const Index group : group_of) ++next[group + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  Routing routing{std::vector<Index>(rows), {next.begin() + 1, next.end() - 1}};
  for (Index row = 0; row < rows; ++row) routing.rows[next[group_of[row]]++] = row;
  return routing;
}

/// Row r is row `order[r] / repeats` of `source`, whose rows have `width` elements.
Tensor gathered(const Tensor& source, const Tensor& order, Index repeats, Index width) {
  const auto from = [=](Index i) { return order.integer(i / width) / repeats * width + i % width; };
  const Tensor rows(source.dtype(), {order.size(), width},
                    [=](Index i) { return source.bits(from(i)); });
  return rows.with_slices([=, bytes = format_of(source.dtype()).bytes](Slice slice, std::byte* to) {
    for_each_row_part(slice, width, [&](Slice part, Index done) {
      source.read({from(part.first), part.count}, to + done * bytes);
    });
  });
}

/// [E, N, K] as [E, K, N].
Tensor each_transposed(const Tensor& b) {
  const Index cols = b.dim(1);
  const Index depth = b.dim(2);
  const auto from = [=](Index i) {
    return (i / cols / depth * cols + i % cols) * depth + i / cols % depth;
  };
  const Tensor turned(b.dtype(), {b.dim(0), depth, cols}, [=](Index i) { return b.bits(from(i)); });
  return turned.with_slices([=, bytes = format_of(b.dtype()).bytes](Slice slice, std::byte* to) {
    if (slice.step == cols && slice.first / cols % depth + slice.count <= depth)
      return b.read({from(slice.first), slice.count}, to);
    for_each_row_part(slice, cols, [&](Slice part, Index done) {
      b.read({from(part.first), part.count, depth}, to + done * bytes);
    });
  });
}

void scale(GroupedProduct& product, const Call& call, const Tensor& order, Index topk) {
  const Tensor& scale_a = call.input("scale_a");
  const Tensor& scale_b = call.input("scale_b");
  const Index tokens = call.input("a").dim(0);
  const Index depth = call.input("a").dim(1);
  const Index experts = call.input("b").dim(0);
  const Index cols = product.cols();
  const Index block = call.attributes.integer("scale_block");
  const Index deep = ceil_div(depth, block);
  const Index across = ceil_div(cols, block);
  if (scale_a.shape() == Shape{tokens, deep} && scale_b.shape() == Shape{experts, across, deep}) {
    return product.scale_terms(
        [of_rows = gathered(scale_a, order, topk, deep), deep](Index, Index row, Index k) {
          return of_rows.value(row * deep + k);
        },
        [=](Index expert, Index col, Index k) {
          return scale_b.value((expert * across + col / block) * deep + k);
        },
        block);
  }

  const bool has_one = scale_a.rank() <= 1 && scale_a.size() == 1;
  const bool by_expert = scale_b.shape() == Shape{experts};
  const bool by_channel =
      scale_b.shape() == Shape{experts, cols} || scale_b.shape() == Shape{experts, cols, 1};
  if ((has_one || scale_a.shape() == Shape{tokens, 1}) && (by_expert || by_channel)) {
    return product.scale_sums(
        has_one ? repeated(scale_a, 1, order.size()) : gathered(scale_a, order, topk, 1),
        by_expert ? repeated(scale_b, cols, experts * cols) : scale_b);
  }
  refuse(
      "'scale_a' and 'scale_b' have shapes {0} and {1}, which fit no scaling: they must have "
      "[1] or [{2}, 1], and [{3}] or [{3}, {4}]; or with scale_block={5}, [{2}, {6}] and "
      "[{3}, {7}, {6}]",
      to_string(scale_a.shape()), to_string(scale_b.shape()), tokens, experts, cols, block, deep,
      across);
}

Answers reference(const Call& call) {
  constexpr Index kMostRows = Index{1} << 28;
  const Tensor& a = call.input("a");
  const Tensor& b = call.input("b");
  const Index topk = call.attributes.integer("topk");
  require(topk > 0, "topk must be at least 1");
  const Index rows = element_count({a.dim(0), topk});
  const Index experts = b.dim(0);
  require(rows <= kMostRows && experts <= kMostRows,
          "the reference takes at most 2^28 rows and experts, not {} and {}", rows, experts);
  for (const char* name : {"scale_a", "scale_b"}) {
    require(call.has(name) == is_fp8(a.dtype()), "'a' is {}, so '{}' must be {}",
            name_of(a.dtype()), name, call.has(name) ? "absent" : "given");
  }

  Routing routing = routing_of(call, rows, experts);
  const Tensor order = Tensor::of_integers(DType::i64, routing.rows);
  GroupedProduct product({{{"a", gathered(a, order, topk, a.dim(1))},
                           {"b", each_transposed(b)},
                           {"offsets", Tensor::of_integers(DType::i64, routing.ends)}},
                          {}});
  product.leave_idle(experts);
  product.scatter_rows(std::move(routing.rows));
  if (call.has("scale_a")) scale(product, call, order, topk);
  if (call.has("weights")) product.weigh_rows(gathered(call.input("weights"), order, 1, 1));
  return {
      product_answer("out", call.attributes.dtype("to"), product, Shape{a.dim(0), topk, b.dim(1)})};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
