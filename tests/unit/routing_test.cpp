// moe_align, moe_permute, moe_unpermute and kv_cache_store.
#include <cmath>

#include "calls.hpp"
#include "tolerances/judge/outputs.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Tensor i32s(const std::vector<Index>& values) { return Tensor::of_integers(DType::i32, values); }

/// Empty if the outputs are right.
std::string complaint(const std::string& op, Call call, const Tensors& outputs) {
  call.observed = outputs;
  const Judgement judgement = judge_observed(find_op(op), call, Architectures().find("cpu"));
  return judgement.findings.empty() ? "" : judgement.findings.front().evidence;
}

/// Expert 0 has entries 1, 2 and 5, expert 1 none, expert 2 has 0 and 4, and expert 3 has 3.
const Tensor kIds = tensor_of(DType::i32, {3, 2}, {2, 0, 0, 3, 2, 0});
const Settings kBlocksOfTwo = {{"num_experts", "4"}, {"block_size", "2"}};

std::string complaint_about_ids(const std::vector<Index>& sorted_ids,
                                const std::vector<Index>& expert_ids = {0, 0, 2, 3, -1}) {
  return complaint("moe_align", call_of("moe_align", {{"topk_ids", kIds}}, kBlocksOfTwo),
                   {{"sorted_ids", i32s(sorted_ids)}, {"expert_ids", i32s(expert_ids)}});
}

TEST(MoeAlign, PadsEachExpertToWholeBlocks) {
  const Tensors out = evaluate("moe_align", {{"topk_ids", kIds}}, kBlocksOfTwo);
  EXPECT_THAT(values_of(out.at("sorted_ids")), ElementsAre(1, 2, 5, 6, 0, 4, 3, 6, 6, 6));
  EXPECT_THAT(values_of(out.at("expert_ids")), ElementsAre(0, 0, 2, 3, -1));
  EXPECT_THAT(values_of(out.at("num_tokens_post_pad")), ElementsAre(8));
}

TEST(MoeAlign, RenamesBlocksButKeepsTheirTokens) {
  const Tensors out =
      evaluate("moe_align", {{"topk_ids", kIds}, {"expert_map", i32s({-1, -1, 1, 0})}},
               {{"num_experts", "4"}, {"block_size", "4"}, {"pad_sorted_ids", "true"}});
  EXPECT_EQ(out.at("sorted_ids").size(), 20);  // 6 + 4 * 3, rounded up
  EXPECT_THAT(values_of(out.at("expert_ids")), ElementsAre(-1, 1, 0, -1, -1));
  EXPECT_THAT(values_of(out.at("num_tokens_post_pad")), ElementsAre(12));
}

TEST(MoeAlign, TakesAnyOrderWithinAnExpertAndAnyExpertPastTheTotal) {
  EXPECT_EQ(complaint_about_ids({5, 1, 2, 6, 4, 0, 3, 6, 6, 6}, {0, 0, 2, 3, 77}), "");
  EXPECT_THAT(complaint_about_ids({5, 1, 2, 6, 4, 0, 3, 6, 6, 6}, {0, 0, 2, 2, -1}),
              HasSubstr("expert_ids[3]"));
}

TEST(MoeAlign, FailsAtTheElementThatIsWrong) {
  const auto fails_at = [](const std::string& element, const std::string& count) {
    return testing::AllOf(HasSubstr("sorted_ids[" + element + "]"), HasSubstr(count + " of 10 "));
  };
  EXPECT_THAT(complaint_about_ids({5, 1, 5, 6, 4, 0, 3, 6, 6, 6}), fails_at("2", "1"));  // twice
  EXPECT_THAT(complaint_about_ids({5, 6, 2, 6, 4, 0, 3, 6, 6, 6}), fails_at("1", "1"));  // missing
  EXPECT_THAT(complaint_about_ids({5, 1, 4, 6, 2, 0, 3, 6, 6, 6}), fails_at("4", "2"));  // swapped
  EXPECT_THAT(complaint_about_ids({5, 1, 2, 6, 4, 0, 3, 6, 6, 0}), fails_at("9", "1"));  // the tail
}

TEST(MoeAlign, RefusesWhatIsOutOfRange) {
  const auto with = [](const Tensors& inputs, const char* experts, const char* block) {
    return
        [=] { evaluate("moe_align", inputs, {{"num_experts", experts}, {"block_size", block}}); };
  };
  EXPECT_THAT(with({{"topk_ids", kIds}}, "3", "2"), refuses("topk_ids[1,1] = 3"));
  EXPECT_THAT(with({{"topk_ids", kIds}, {"expert_map", i32s({0, 1, -2, 2})}}, "4", "2"),
              refuses("expert_map[2] = -2"));
  EXPECT_THAT(with({{"topk_ids", kIds}, {"expert_map", i32s({0})}}, "4", "2"),
              refuses("must have [4]"));
  EXPECT_THAT(with({{"topk_ids", kIds}}, "4", "0"), refuses("block_size = 0"));
  EXPECT_THAT(with({{"topk_ids", kIds}}, "4", "1000000000"), refuses("than i32 can count"));
}

const Tensor kRows = tensor_of(DType::bf16, {3, 1}, {10, 20, 30});

TEST(MoePermute, IsAStableSort) {
  const Tensors out =
      evaluate("moe_permute", {{"x", kRows}, {"topk_ids", kIds}}, {{"num_experts", "4"}});
  EXPECT_THAT(values_of(out.at("permuted")), ElementsAre(10, 20, 30, 10, 30, 20));
  EXPECT_THAT(values_of(out.at("offsets")), ElementsAre(0, 3, 3, 5, 6));
  EXPECT_THAT(values_of(out.at("inverse")), ElementsAre(3, 0, 1, 5, 4, 2));
  EXPECT_THAT(values_of(out.at("row_experts")), ElementsAre(0, 0, 0, 2, 2, 3));
}

TEST(MoePermute, AlignsLocalExpertsAndSendsTheOthersPastTheTotal) {
  const Tensors inputs = {{"x", kRows}, {"topk_ids", kIds}, {"expert_map", i32s({1, -1, -1, 0})}};
  const Settings settings = {{"num_experts", "4"}, {"num_local_experts", "2"}, {"block_size", "2"}};
  const Tensors out = evaluate("moe_permute", inputs, settings);
  EXPECT_THAT(values_of(out.at("offsets")), ElementsAre(0, 2, 6));
  EXPECT_THAT(values_of(out.at("row_experts")), ElementsAre(0, 0, 1, 1, 1, 1, -1, -1, -1, -1));

  const auto complaint_about = [&](double remote_row, double last_row) {
    return complaint(
        "moe_permute", call_of("moe_permute", inputs, settings),
        {{"inverse", tensor_of(DType::i32, {3, 2}, {6, 2, 3, 0, remote_row, 4})},
         {"permuted", tensor_of(DType::bf16, {10, 1}, {20, 7, 10, 20, last_row, 7, 7, 7, 7, 7})}});
  };
  EXPECT_EQ(complaint_about(9, 30), "");
  EXPECT_THAT(complaint_about(9, 7), HasSubstr("permuted[4,0]"));
  for (const double row : {5, 10, -1})
    EXPECT_THAT(complaint_about(row, 30), HasSubstr("inverse[2,0]"));
}

TEST(MoePermute, RefusesExpertsThatAreNotLocal) {
  const Settings settings = {{"num_experts", "4"}, {"num_local_experts", "2"}};
  Tensors inputs = {{"x", kRows}, {"topk_ids", kIds}};
  EXPECT_THAT([&] { evaluate("moe_permute", inputs, settings); }, refuses("needs an expert_map"));
  inputs.emplace("expert_map", i32s({0, 1, 2, -1}));
  EXPECT_THAT([&] { evaluate("moe_permute", inputs, settings); }, refuses("expert_map[2] = 2"));
}

TEST(MoeUnpermute, AddsTheRowsThatAreNotDropped) {
  Tensors inputs = {{"permuted", tensor_of(DType::f16, {4, 1}, {1, 10, 100, NAN})},
                    {"inverse", tensor_of(DType::i32, {3, 2}, {2, 0, 3, 1, -1, 3})},
                    {"offsets", i32s({0, 3})}};
  EXPECT_THAT(values_of(evaluate("moe_unpermute", inputs).at("y")), ElementsAre(101, 10, 0));
  inputs.emplace("weights", tensor_of(DType::f32, {3, 2}, {0.5, 2, 1, -3, NAN, 1}));
  EXPECT_THAT(values_of(evaluate("moe_unpermute", inputs).at("y")), ElementsAre(52, -30, 0));
  inputs.at("inverse") = tensor_of(DType::i32, {3, 2}, {2, 0, 4, 1, -1, 3});
  EXPECT_THAT([&] { evaluate("moe_unpermute", inputs); }, refuses("inverse[1,0] = 4"));
}

TEST(MoeUnpermute, RoundsWeightsOnlyIfAsked) {
  // In bf16 the weight is 1.
  const Tensors inputs = {{"permuted", tensor_of(DType::bf16, {1, 1}, {192})},
                          {"inverse", tensor_of(DType::i32, {1, 1}, {0})},
                          {"weights", tensor_of(DType::f32, {1, 1}, {1.0035})}};
  EXPECT_EQ(evaluate("moe_unpermute", inputs).at("y").value(0), 193);
  EXPECT_EQ(evaluate("moe_unpermute", inputs, {{"round_products", "true"}}).at("y").value(0), 192);
}

/// Three tokens of two heads, and two blocks of two slots that hold `old`.
Tensors cache_inputs(const std::vector<double>& x, const std::vector<Index>& slots,
                     double old = 7) {
  const Tensor tokens = tensor_of(DType::f32, {3, 2, 1}, x);
  const Tensor cache = tensor_of(DType::e4m3fn, {2, 2, 2, 1}, std::vector(8, old));
  return {{"key", tokens},
          {"value", tokens},
          {"key_cache", cache},
          {"value_cache", cache},
          {"slot_mapping", i32s(slots)},
          {"k_scale", tensor_of(DType::f32, {}, {2})},
          {"v_scale", tensor_of(DType::f32, {2}, {1, 4})}};
}

TEST(KvCacheStore, ScalesSaturatesAndSkips) {
  const Tensors out =
      evaluate("kv_cache_store", cache_inputs({4, 8, 1, 1, -1e9, INFINITY}, {3, -2, 0}));
  EXPECT_THAT(values_of(out.at("key_cache_out")), ElementsAre(-448, 448, 7, 7, 7, 7, 2, 4));
  EXPECT_THAT(values_of(out.at("value_cache_out")), ElementsAre(-448, 448, 7, 7, 7, 7, 4, 2));
}

TEST(KvCacheStore, DividesUnlessTheRecipeIsReciprocal) {
  // The quotient is a tie, 1.1875. In f32, 1 / 61 is too small.
  Tensors inputs = cache_inputs(std::vector(6, 61 * 1.1875), {0});
  inputs.at("k_scale") = tensor_of(DType::f32, {1}, {61});
  const auto first_key = [&](const char* recipe) {
    return evaluate("kv_cache_store", inputs, {{"recipe", recipe}}).at("key_cache_out").value(0);
  };
  EXPECT_EQ(first_key("divide"), 1.25);
  EXPECT_EQ(first_key("reciprocal"), 1.125);
}

TEST(KvCacheStore, MayStoreAnyNanButMustKeepAnOldOne) {
  const Call call = call_of("kv_cache_store", cache_inputs(std::vector<double>(6, NAN), {0}, NAN));
  const auto with_byte = [&](Index element, Bits byte) {
    const Tensor cache(DType::e4m3fn, {2, 2, 2, 1},
                       [=](Index i) { return i == element ? byte : 0x7F; });
    return complaint("kv_cache_store", call, {{"key_cache_out", cache}});
  };
  EXPECT_EQ(with_byte(1, 0xFF), "");
  EXPECT_THAT(with_byte(1, 0x7E), HasSubstr("key_cache_out[0,0,1,0]"));
  EXPECT_THAT(with_byte(2, 0xFF), HasSubstr("key_cache_out[0,1,0,0]"));
}

TEST(KvCacheStore, RefusesBadSlotsAndScales) {
  const auto with_slots = [](const std::vector<Index>& slots) {
    return [=] { evaluate("kv_cache_store", cache_inputs(std::vector(6, 1.0), slots)); };
  };
  EXPECT_THAT(with_slots({0, 4}), refuses("slot_mapping[1] = 4 is out of range"));
  EXPECT_THAT(with_slots({2, -1, 2}), refuses("slot_mapping[2] = 2 repeats entry 0"));
  EXPECT_THAT(with_slots({0, 1, 2, 3}), refuses("only 3 tokens"));
  Tensors inputs = cache_inputs(std::vector(6, 1.0), {-1, -1});
  inputs.at("k_scale") = tensor_of(DType::f32, {3}, {1, 1, 1});
  EXPECT_THAT([&] { evaluate("kv_cache_store", inputs); }, refuses("'k_scale' has shape [3]"));
}

}  // namespace
}  // namespace kcts
