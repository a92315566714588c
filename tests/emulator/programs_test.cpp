#include "programs.hpp"

#include <gmock/gmock.h>

#include <kcts/emulator.hpp>

namespace {

using testing::ElementsAre;

class Program : public testing::TestWithParam<std::pair<const char*, int>> {
 protected:
  void SetUp() override { kcts::emu::select(GetParam().first); }
  void TearDown() override {
    for (const auto& report : kcts::emu::take_reports()) ADD_FAILURE() << report.evidence;
  }
  static int wave() { return GetParam().second; }
};

TEST_P(Program, ShufflesStayInTheirSegment) {
  for (const int width : {8, wave()}) {
    const auto index = exchange_lanes(Exchange::index, width);
    const auto up = exchange_lanes(Exchange::up, width);
    const auto down = exchange_lanes(Exchange::down, width);
    const auto butterfly = exchange_lanes(Exchange::butterfly, width);
    for (int thread = 0; thread < 64; ++thread) {
      const int lane = thread % width;
      EXPECT_EQ(index[thread], thread - lane + 3);
      EXPECT_EQ(up[thread], lane < 2 ? thread : thread - 2);
      EXPECT_EQ(down[thread], lane + 2 < width ? thread + 2 : thread);
      EXPECT_EQ(butterfly[thread], thread ^ 5);
    }
  }
}

TEST_P(Program, VotesCoverOneWave) {
  const bool wide = wave() == 64;
  EXPECT_EQ(exchange_lanes(Exchange::ballot_of_thirds, 0)[0],
            wide ? 0x9249249249249249 : 0x49249249);
  EXPECT_EQ(exchange_lanes(Exchange::active_of_first_five, 0)[0], 0x1F);
  EXPECT_EQ(exchange_lanes(Exchange::vote, 0)[0], wide ? 710 : 701);
}

TEST_P(Program, Atomics) { EXPECT_THAT(apply_atomics(), ElementsAre(2016, 63, -63, 255, 4, 128)); }
TEST_P(Program, Halves) { EXPECT_THAT(use_halves(), ElementsAre(64, 256, 1.5, 448, 1)); }
TEST_P(Program, LaunchSyntax) { EXPECT_THAT(use_launch_syntax(), ElementsAre(14, 114, 214)); }

TEST_P(Program, OrderVariesWithTheSeedAndReplays) {
  const auto order = [](uint64_t seed) {
    kcts::emu::select(GetParam().first, seed);
    return arrival_order();
  };
  EXPECT_EQ(order(1), order(1));
  EXPECT_NE(order(1), order(2));
  EXPECT_THAT(order(1), testing::UnorderedElementsAreArray(order(2)));
}

INSTANTIATE_TEST_SUITE_P(Emulator, Program,
                         testing::Values(std::pair("gfx942", 64), std::pair("sm_90", 32)),
                         [](const auto& test) { return test.param.first; });

}  // namespace
