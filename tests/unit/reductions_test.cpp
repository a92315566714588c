#include "reference/numbers/reductions.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace kcts {
namespace {

using Doubles = std::vector<double>;
using Floats = std::vector<float>;

TEST(Reductions, AddInOrder) {
  // In order, each 1 is lost. In any lanes, some of them would meet first.
  Floats terms(40, 1);
  terms.front() = 0x1p53F;
  terms.back() = -0x1p53F;
  EXPECT_EQ(sum_of(Doubles(terms.begin(), terms.end())), 0);
  EXPECT_EQ(dot(terms, Floats(terms.size(), 1)), 0);
  EXPECT_EQ(dot(Floats{1, 2}, Floats{3, 4}, 0.5, 8), 44);
}

TEST(Reductions, KeepToTheSignsOfZero) {
  EXPECT_FALSE(std::signbit(sum_of(Doubles{-0.0, -0.0})));
  EXPECT_FALSE(std::signbit(amax_of(Floats{-0.0F}, Nans::drop)));
  EXPECT_FALSE(std::signbit(maximum_of(Doubles{-0.0, 0.0, -0.0})));
  EXPECT_TRUE(std::signbit(maximum_of(Doubles{-1, -0.0})));
}

TEST(Reductions, TreatNanAlikeWhereverItLies) {
  for (size_t place = 0; place < 20; ++place) {
    Floats values(20, -3);
    values[place] = NAN;
    EXPECT_EQ(amax_of(values, Nans::drop), 3);
    EXPECT_TRUE(std::isnan(amax_of(values, Nans::keep)));
    EXPECT_EQ(maximum_of(Doubles(values.begin(), values.end())), -3);
    EXPECT_TRUE(std::isnan(ColumnSoftmax::over(values).at(-3)));
  }
  EXPECT_EQ(amax_of(Floats{NAN}, Nans::drop), 0);
  EXPECT_EQ(amax_of({}, Nans::keep), 0);
}

}  // namespace
}  // namespace kcts
