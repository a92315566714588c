#include "reference/contracts/any_value.hpp"
#include "reference/ops/shared/expert_sort.hpp"

namespace kcts {
namespace {

Signature signature() {
  const std::string rows = "block_size*ceil((M*K+num_experts*(block_size-1))/block_size)";
  return {
      .name = "moe_permute",
      .summary = "Copies each token's row once for each of its experts, sorted by expert.",
      .inputs = {{"x", "[M, H]", kCastTypes, "a row for each token"},
                 topk_ids_operand(),
                 expert_map_operand()},
      .outputs = {{"permuted", "[" + rows + ", H]", "x", "the rows of one expert after another"},
                  {"offsets", "[num_experts+1] | [num_local_experts+1]", DType::i64,
                   "where each expert's rows start, and the total"},
                  {"inverse", "[M, K]", DType::i32, "the row that each entry went to"},
                  {"row_experts", "[" + rows + "]", DType::i32, "the expert of each row, or -1"}},
      .attributes = {
          num_experts_attribute(),
          Attribute::integer("num_local_experts", "0",
                             "the experts that expert_map leads to; 0 for num_experts"),
          Attribute::integer("block_size", "1", "each expert's rows start at a multiple of this")}};
}

Index local_experts(const Call& call) {
  const Index experts = call.attributes.integer("num_experts");
  const Index local = call.attributes.integer("num_local_experts");
  require(local <= experts, "num_local_experts = {} exceeds num_experts = {}", local, experts);
  require(local == 0 || local == experts || call.has("expert_map"),
          "num_local_experts = {} needs an expert_map, as there are {} experts", local, experts);
  return local == 0 ? experts : local;
}

Answers reference(const Call& call) {
  const Index experts = local_experts(call);
  const Index block = call.attributes.integer("block_size");
  const Index room = checked_room(call, experts);
  const Index rows = ceil_div(room, block) * block;
  const Tensor& x = call.input("x");
  const Tensor& ids = call.input("topk_ids");
  const auto map = call.has("expert_map") ? std::optional(call.input("expert_map")) : std::nullopt;
  const auto sort = std::make_shared<ExpertSort>(ids, map, experts, block);

  const Index width = x.dim(1);
  const auto element = [=, topk = ids.dim(1)](Index i) {
    const Index entry = sort->entry_at(i / width);
    return entry == kNowhere ? 0 : x.bits(entry / topk * width + i % width);
  };
  // An entry of another rank may name any row that moe_unpermute would drop.
  const auto is_remote = [=](Index entry) { return sort->place_of(entry) == kNowhere; };
  const auto is_dropped = [=](Bits row) {
    return row >= i32_bits(sort->total()) && row < i32_bits(rows);
  };
  const auto row_of = [=](Index entry) {
    return i32_bits(is_remote(entry) ? sort->total() : sort->place_of(entry));
  };
  const auto start = [=](Index expert) -> Bits { return sort->start(expert); };
  const auto owner = [=](Index row) { return i32_bits(sort->expert_at(row)); };
  return {
      {.name = "permuted",
       .value = {x.dtype(), {rows, width}, element},
       .is_unspecified = [=](Index i) { return sort->entry_at(i / width) == kNowhere; }},
      {.name = "offsets", .value = {DType::i64, {experts + 1}, start}, .optional_set = "offsets"},
      with_any_value(call, {"inverse", {DType::i32, ids.shape(), row_of}}, is_remote, is_dropped),
      {.name = "row_experts", .value = {DType::i32, {rows}, owner}, .optional_set = "experts"}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
