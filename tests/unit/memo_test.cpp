#include "reference/tensors/memo.hpp"

#include <gtest/gtest.h>

#include <utility>

namespace kcts {
namespace {

TEST(Memo, ComputesAgainAfterAnException) {
  bool is_first = true;
  const auto twice = memoized(4, [&](Index key) {
    if (std::exchange(is_first, false)) throw std::bad_alloc();
    return 2 * key;
  });
  EXPECT_THROW(twice(3), std::bad_alloc);
  EXPECT_EQ(twice(3), 6);
}

TEST(Memo, OfAnySizeKeepsElementsThatShareACellApart) {
  const Tensor memo =
      memoized_f32({kMostElements}, [](Index i) { return static_cast<double>(i >> 25); });
  for (const Index turn : {0, 1, 0, 32767, 1}) EXPECT_EQ(memo.value(7 + (turn << 25)), turn);
}

}  // namespace
}  // namespace kcts
