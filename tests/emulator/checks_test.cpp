#include <gmock/gmock.h>

#include <kcts/emulator.hpp>

#include "twins.hpp"

namespace {

using testing::ContainsRegex;

std::vector<Twins> all_twins() {
  std::vector<Twins> all;
  for (const auto& some :
       {thread_twins(), memory_twins(), limit_twins(), hand_over_twins(), path_twins()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

class Check : public testing::TestWithParam<Twins> {
 protected:
  static bool is_slow() {
    return GetParam().kind == std::string("never-ends") ||
           GetParam().name == std::string("GridPastTheChip") ||
           GetParam().name == std::string("LongButNotEndless");
  }
  static std::vector<kcts::emu::Report> reports(bool bad, uint64_t seed) {
    kcts::emu::select(GetParam().arch, seed);
    GetParam().run(bad);
    return kcts::emu::take_reports();
  }
};

TEST_P(Check, FlagsTheBadKernelInAnyOrder) {
#ifdef __clang__
  if (GetParam().name == std::string("Misaligned"))
    GTEST_SKIP() << "Clang leaves a vector's assignment unchecked";
#endif
  const uint64_t seeds = is_slow() ? 1 : 16;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    const auto found = reports(true, seed);
    ASSERT_FALSE(found.empty()) << "seed " << seed;
    EXPECT_EQ(found[0].kind, GetParam().kind);
    // A failure beside it would be held against the kernel.
    if (found[0].kind == "not-modelled") {
      EXPECT_EQ(found.size(), 1) << found.back().evidence;
    }
    EXPECT_THAT(found[0].evidence, ContainsRegex(GetParam().evidence));
    EXPECT_THAT(found[0].evidence, ContainsRegex("\nin .+ at .*_twins.cu:[0-9]+.*, block "));
  }
}

TEST_P(Check, PassesTheCorrectTwin) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    for (const auto& report : reports(false, seed)) ADD_FAILURE() << report.evidence;
  }
}

INSTANTIATE_TEST_SUITE_P(Emulator, Check, testing::ValuesIn(all_twins()),
                         [](const auto& test) { return test.param.name; });

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
void PrintTo(const Twins& twins, std::ostream* out) { *out << twins.kind; }
