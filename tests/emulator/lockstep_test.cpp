#include "lockstep.hpp"

#include <gtest/gtest.h>

#include <kcts/emulator.hpp>

namespace {

using Lockstep = testing::TestWithParam<Shape>;

TEST_P(Lockstep, LanesMeetAgainAsAmdsDo) {
  std::vector<int> expected(64);
  for (int lane = 0; lane < 64; ++lane) expected[lane] = GetParam().expected(lane);
  for (uint64_t seed = 0; seed < 4; ++seed) {
    kcts::emu::select("gfx942", seed);
    EXPECT_EQ(GetParam().run(), expected);
    for (const auto& report : kcts::emu::take_reports()) ADD_FAILURE() << report.evidence;
  }
}

INSTANTIATE_TEST_SUITE_P(Emulator, Lockstep, testing::ValuesIn(shapes()),
                         [](const auto& test) { return test.param.name; });

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
void PrintTo(const Shape& shape, std::ostream* out) { *out << shape.name; }
