#include "reference/contracts/any_order.hpp"

#include "calls.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;

/// The first four are a run, the fifth is fixed, and the last two are a run.
Answer answer_given(const Tensors& observed) {
  return in_any_order({{}, {}, observed},
                      {"y", Tensor::of_integers(DType::i32, {1, 2, 2, 3, 9, 4, 5})}, [](Index i) {
                        return i < 4 ? FreeRun{0, 4} : i == 4 ? FreeRun{4, 1} : FreeRun{5, 2};
                      });
}

std::vector<double> wanted_for(const std::vector<Index>& got) {
  return values_of(answer_given({{"y", Tensor::of_integers(DType::i32, got)}}).value);
}

TEST(AnyOrder, FollowsEveryOrderOfARun) {
  std::vector<Index> got = {1, 2, 2, 3, 9, 5, 4};
  do {
    EXPECT_THAT(wanted_for(got), testing::ElementsAreArray(got));
  } while (std::next_permutation(got.begin(), got.begin() + 4));
}

TEST(AnyOrder, PutsWhatIsMissingWhereTheOutputIsWrong) {
  EXPECT_THAT(wanted_for({2, 2, 2, 1, 9, 4, 5}), ElementsAre(2, 2, 3, 1, 9, 4, 5));
  EXPECT_THAT(wanted_for({3, 5, 2, 2, 9, 1, 4}), ElementsAre(3, 1, 2, 2, 9, 5, 4));
  EXPECT_THAT(wanted_for({9, 2, 2, 3, 1, 4, 5}), ElementsAre(1, 2, 2, 3, 9, 4, 5));
}

TEST(AnyOrder, JudgesOnlyFixedPlacesIfNothingIsObserved) {
  const Answer answer = answer_given({});
  for (Index i = 0; i < 7; ++i) EXPECT_EQ(answer.is_unspecified(i), i != 4) << i;
  EXPECT_THAT(values_of(answer.value), ElementsAre(1, 2, 2, 3, 9, 4, 5));
}

}  // namespace
}  // namespace kcts
