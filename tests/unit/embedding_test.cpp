#include <set>

#include "calls.hpp"
#include "reference/ops/shared/features.hpp"
#include "tolerances/judge/outputs.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;

Tensor integers(const std::vector<Index>& values) {
  return Tensor::of_integers(DType::i64, values);
}

TEST(EmbeddingBag, RefusesBadIndicesAndTables) {
  const Tensors valid = {{"dev_weights", tensor_of(DType::f32, {5}, {1, 2, 3, 4, 5})},
                         {"weights_offsets", integers({0, 2})},
                         {"D_offsets", integers({0, 1, 2})},
                         {"hash_size_cumsum", integers({0, 2, 5})},
                         {"indices", integers({1, 0, 2})},
                         {"offsets", integers({0, 1, 3})}};
  EXPECT_THAT(values_of(evaluate("embedding_bag", valid).at("output")), ElementsAre(2, 8));
  const auto with = [&](const std::string& name, const std::vector<Index>& values) {
    Tensors inputs = valid;
    inputs.at(name) = integers(values);
    return [=] { evaluate("embedding_bag", inputs); };
  };
  EXPECT_THAT(with("indices", {2, 0, 2}), refuses("indices[0] = 2"));
  EXPECT_THAT(with("indices", {0, -1, 2}), refuses("indices[1] = -1"));
  EXPECT_THAT(with("offsets", {0, 1, 2}), refuses("offsets[2] = 2"));
  EXPECT_THAT(with("offsets", {0, 1, 2, 3}), refuses("3 bags"));
  EXPECT_THAT(with("weights_offsets", {0, 1}), refuses("must not overlap"));
  EXPECT_THAT(with("weights_offsets", {0, 3}), refuses("overruns the 5 weights"));
  EXPECT_THAT(with("hash_size_cumsum", {0, 0, 3}), refuses("share a table"));
}

TEST(JaggedUniqueIndices, ReverseIndexReproducesTheInput) {
  for (const Case& drawn : small_cases("jagged_unique_indices", 80)) {
    const Problem problem(drawn.with({{"groups", "tables"}}));
    const Features features(problem.call());
    const Tensors outputs = evaluate("jagged_unique_indices", problem.call().inputs);
    const Tensor& offsets = outputs.at("output_offsets");
    std::set<std::pair<Index, Index>> distinct;
    for (Index t = 0; t < features.count(); ++t) {
      for (Index i = features.first(t); i < features.first(t + 1); ++i) {
        const Index rank = outputs.at("reverse_index").integer(i);
        ASSERT_EQ(outputs.at("unique_indices").integer(rank), features.indices().integer(i))
            << drawn.text();
        ASSERT_LT(rank, offsets.integer((features.owner(t) + 1) * features.batch()))
            << drawn.text();
        distinct.emplace(features.owner(t), features.indices().integer(i));
      }
    }
    EXPECT_EQ(outputs.at("unique_indices").size(), std::ssize(distinct)) << drawn.text();
    EXPECT_EQ(offsets.integer(offsets.size() - 1), std::ssize(distinct)) << drawn.text();
  }
}

TEST(JaggedUniqueIndices, OnlyTheLastTableHasNoEnd) {
  Tensors inputs = {{"hash_size_cumsum", integers({0, 4, 8})},
                    {"hash_size_offsets", integers({0, 1, 2})},
                    {"offsets", integers({0, 0, 4, 5, 6})},
                    {"indices", integers({3, 1, 3, 0, 99, 3})}};
  const Tensors outputs = evaluate("jagged_unique_indices", inputs);
  EXPECT_THAT(values_of(outputs.at("unique_indices")), ElementsAre(0, 1, 3, 3, 99));
  EXPECT_THAT(values_of(outputs.at("output_lengths")), ElementsAre(2, 1, 1, 1));
  inputs.at("indices") = integers({3, 4, 3, 0, 99, 3});
  EXPECT_THAT([&] { evaluate("jagged_unique_indices", inputs); }, refuses("indices[1] = 4"));
}

TEST(JaggedAccWeightsAndCounts, KeepsTheTotalWeightAndCount) {
  std::vector<Case> cases = small_cases("jagged_acc_weights_and_counts");
  // Long enough to be streamed, and not a multiple of the number of pieces.
  cases.push_back(
      Case::parse("jagged_acc_weights_and_counts:v1:count=16777223,rows=99,pattern=random"));
  for (const Case& c : cases) {
    const Problem problem(c.with({{"fill", "integers"}}));
    const Tensor& weights = problem.call().inputs.at("weights");
    std::array<double, 2> left = {0, static_cast<double>(weights.size())};
    for (Index i = 0; i < weights.size(); ++i) left[0] += weights.value(i);
    const Tensor& output = problem.answers()[0].value;
    for (Index i = 0; i < output.size(); ++i) left.at(i % 2) -= output.value(i);
    EXPECT_THAT(left, ElementsAre(0, 0)) << c.text();
  }
}

TEST(JaggedAccWeightsAndCounts, RefusesAnIndexOutOfRange) {
  Tensors inputs = {{"weights", tensor_of(DType::f16, {2}, {1, 2})},
                    {"reverse_indices", integers({0, 2})}};
  EXPECT_EQ(evaluate("jagged_acc_weights_and_counts", inputs).at("output").shape(), (Shape{3, 2}));
  inputs.emplace("num_unique_indices", integers({2}));
  EXPECT_THAT([&] { evaluate("jagged_acc_weights_and_counts", inputs); },
              refuses("reverse_indices[1] = 2"));
}

/// What a lookup of each row gives: its line if it is cached, else its row of the table.
std::vector<Bits> visible_rows(const Tensors& tensors, const std::string& suffix) {
  const Tensor& weights = tensors.at("weights" + suffix);
  const Tensor& state = tensors.at("lxu_cache_state" + suffix);
  const Index width = weights.dim(1);
  std::vector<Bits> visible(weights.size());
  for (Index i = 0; i < weights.size(); ++i) visible[i] = weights.bits(i);
  for (Index i = 0; i < state.size() * width; ++i) {
    const Index row = state.integer(i / width);
    if (row >= 0)
      visible[row * width + i % width] = tensors.at("lxu_cache_weights" + suffix).bits(i);
  }
  return visible;
}

TEST(LruCacheInsert, EachMissIsCachedOrCountedAndNoRowChanges) {
  for (const Case& drawn : small_cases("lru_cache_insert", 80)) {
    const Tensors inputs = Problem(drawn).call().inputs;
    const Tensors outputs =
        evaluate("lru_cache_insert", inputs, {{"time_stamp", drawn.word("time_stamp")}});
    const Tensor& state = outputs.at("lxu_cache_state_out");
    const Tensor& sets = inputs.at("sorted_cache_sets");
    Index absent = 0;
    for (Index i = 0; i < sets.size() && sets.integer(i) < state.dim(0); ++i) {
      ++absent;
      for (Index way = 0; way < state.dim(1); ++way) {
        const Index row = state.integer(sets.integer(i) * state.dim(1) + way);
        if (row == inputs.at("cache_set_sorted_unique_indices").integer(i)) --absent;
      }
    }
    EXPECT_EQ(outputs.at("num_conflict_unique_misses").integer(0), absent) << drawn.text();
    EXPECT_EQ(visible_rows(outputs, "_out"), visible_rows(inputs, "")) << drawn.text();
  }
}

/// Rows 0 to 4 are cached in one set, and rows 5 and 6 come in.
Tensors small_cache(const std::vector<double>& times) {
  return {{"weights", tensor_of(DType::f32, {7, 1}, {0, 1, 2, 3, 4, 5, 6})},
          {"sorted_cache_sets", integers({0, 0})},
          {"cache_set_sorted_unique_indices", integers({5, 6})},
          {"lxu_cache_state", tensor_of(DType::i64, {1, 5}, {0, 1, 2, 3, 4})},
          {"lxu_cache_weights", tensor_of(DType::f32, {5, 1}, {10, 11, 12, 13, 14})},
          {"lru_state", tensor_of(DType::i64, {1, 5}, times)}};
}

TEST(LruCacheInsert, AcceptsExactlyTheOldestVictims) {
  for (const std::vector<double>& times :
       {std::vector<double>{3, 1, 3, 9, 4}, {2, 2, 9, 2, 3}, {5, 4, 3, 2, 1}}) {
    std::vector<double> sorted = times;
    std::ranges::sort(sorted);
    for (size_t pair = 0; pair < 25; ++pair) {
      const std::array<size_t, 2> victims = {pair / 5, pair % 5};
      if (victims[0] == victims[1]) continue;
      // The outputs for these victims are those of a cache in which they are the oldest.
      std::vector<double> rigged = times;
      rigged[victims[0]] = -2;
      rigged[victims[1]] = -1;
      Call call = call_of("lru_cache_insert", small_cache(times), {{"time_stamp", "9"}});
      call.observed = evaluate("lru_cache_insert", small_cache(rigged), {{"time_stamp", "9"}});
      const Judgement judgement =
          judge_observed(find_op("lru_cache_insert"), call, Architectures().find("cpu"));
      EXPECT_EQ(judgement.findings.empty(),
                times[victims[0]] == sorted[0] && times[victims[1]] == sorted[1])
          << victims[0] << " and " << victims[1];
    }
  }
}

TEST(LruCacheInsert, RefusesAnInconsistentCall) {
  const auto with = [](const std::string& name, const Shape& shape,
                       const std::vector<double>& values) {
    Tensors inputs = small_cache({0, 0, 0, 0, 0});
    inputs.at(name) = tensor_of(DType::i64, shape, values);
    return [=] { evaluate("lru_cache_insert", inputs); };
  };
  EXPECT_THAT(with("sorted_cache_sets", {2}, {1, 0}), refuses("sorted_cache_sets[1] = 0 falls"));
  EXPECT_THAT(with("cache_set_sorted_unique_indices", {2}, {5, 5}), refuses("repeats entry 0"));
  EXPECT_THAT(with("cache_set_sorted_unique_indices", {2}, {5, 4}), refuses("[1] = 4 is cached"));
  EXPECT_THAT(with("cache_set_sorted_unique_indices", {2}, {7, 5}),
              refuses("[0] = 7 is out of range"));
  EXPECT_THAT(with("lxu_cache_state", {1, 5}, {0, -1, -1, 0, 1}),
              refuses("lxu_cache_state[0,3] = 0"));
  EXPECT_THAT(with("lru_state", {1, 5}, {0, 0, 2, 0, 0}), refuses("lru_state[0,2] = 2 is later"));
}

}  // namespace
}  // namespace kcts
