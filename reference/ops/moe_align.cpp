#include "reference/ops/shared/expert_sort.hpp"

namespace kcts {
namespace {

Signature signature() {
  const std::string room = "M*K+num_experts*(block_size-1)";
  const std::string blocks = "ceil((" + room + ")/block_size)";
  return {.name = "moe_align",
          .summary = "Groups tokens by expert, and pads each group to whole blocks.",
          .inputs = {topk_ids_operand(), expert_map_operand()},
          .outputs = {{"sorted_ids", "[" + room + "] | [block_size*" + blocks + "]", DType::i32,
                       "each expert's entries m*K+j, padded with M*K"},
                      {"expert_ids", "[" + blocks + "]", DType::i32, "the expert of each block"},
                      {"num_tokens_post_pad", "[1]", DType::i32, "the padded total"}},
          .attributes = {num_experts_attribute(),
                         Attribute::integer("block_size", "", "the entries in a block"),
                         Attribute::flag("pad_sorted_ids", "sorted_ids ends with a whole block")}};
}

Answers reference(const Call& call) {
  const Index experts = call.attributes.integer("num_experts");
  const Index block = call.attributes.integer("block_size");
  const Index room = checked_room(call, experts);
  const Index blocks = ceil_div(room, block);
  const Tensor& ids = call.input("topk_ids");
  // The map only renames: the tokens of another rank's expert keep their places.
  const auto sort = std::make_shared<ExpertSort>(ids, std::nullopt, experts, block);
  const Tensor names = call.has("expert_map") ? call.input("expert_map")
                                              : Tensor::counting(DType::i32, {experts}, 0);

  const auto entry = [=, padding = ids.size()](Index place) {
    const Index found = sort->entry_at(place);
    return i32_bits(found == kNowhere ? padding : found);
  };
  const auto owner = [=](Index b) {
    const Index expert = sort->expert_at(b * block);
    return i32_bits(expert == kNowhere ? kNowhere : names.integer(expert));
  };
  const Index length = call.attributes.flag("pad_sorted_ids") ? blocks * block : room;
  return {
      in_any_order(call, {"sorted_ids", {DType::i32, {length}, entry}},
                   [=](Index place) { return sort->run_at(place); }),
      {.name = "expert_ids",
       .value = {DType::i32, {blocks}, owner},
       .is_unspecified = [=](Index b) { return b * block >= sort->total(); }},
      {"num_tokens_post_pad", {DType::i32, {1}, [=](Index) { return i32_bits(sort->total()); }}}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
