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

}  // namespace
}  // namespace kcts
