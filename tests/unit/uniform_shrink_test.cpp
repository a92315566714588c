#include <gtest/gtest.h>

#include <algorithm>

#include "cases/search/shrink.hpp"

namespace kcts {
namespace {

const char* const kRagged =
    "group_index_select:v1:count=7/0/5x9/0x18/3x20,rows=9/0/4x9/0x9/2x29,cols=3/8x40/1x8";

std::string shrunk(const char* failing, const std::function<bool(const Case&)>& fails) {
  return shrink(Case::parse(failing), fails, [] { return false; }).smallest.text();
}

/// As a gather does that writes only its first 32 members.
bool has_output_past_32(const Case& c) {
  const std::vector<Index> count = c.list("count");
  const std::vector<Index> cols = c.list("cols");
  for (size_t i = 32; i < count.size(); ++i) {
    if (count[i] > 0 && cols[i] > 0) return true;
  }
  return false;
}

TEST(Shrink, MakesListsUniformWhereOnlyTheirLengthCounts) {
  EXPECT_EQ(shrunk(kRagged, has_output_past_32),
            "group_index_select:v1:count=1x33,rows=1x33,cols=1x33");
}

TEST(Shrink, DoesNotTradePlainDataForInfinities) {
  const auto has_two_bugs = [](const Case& c) {
    return c.integer("cols") > 32 || c.word("fill") == "edges";
  };
  EXPECT_EQ(Case::parse(shrunk("cast:v1:rows=9,cols=70,to=f16,fill=normal", has_two_bugs))
                .integer("cols"),
            33);
}

TEST(Shrink, FindsTheExactLengthOfALongList) {
  for (const size_t least : {34, 55, 513}) {
    const auto fails = [&](const Case& c) { return c.list("count").size() >= least; };
    const char* failing = "group_index_select:v1:count=2/3x700,rows=4x701,cols=1x700/9";
    EXPECT_EQ(Case::parse(shrunk(failing, fails)).list("count"), std::vector<Index>(least, 0));
  }
}

TEST(Shrink, LeavesRaggedOnlyTheListThatMustBe) {
  const Case c = Case::parse(shrunk(kRagged, [](const Case& c) {
    return has_output_past_32(c) && std::ranges::count(c.list("count"), 0) > 0;
  }));
  EXPECT_EQ(c.word("rows"), "1x33");
  EXPECT_EQ(c.word("cols"), "1x33");
  EXPECT_GT(std::ranges::count(c.list("count"), 0), 0);
}

TEST(Shrink, DoesNotCopyALargeMemberForTheSakeOfUniformity) {
  const auto fails = [](const Case& c) {
    return c.list("count").size() >= 4 && c.list("count").back() > 1024;
  };
  EXPECT_EQ(Case::parse(shrunk("group_index_select:v1:count=9/9/9/5000,rows=3x4,cols=2x4", fails))
                .word("count"),
            "0x3/1025");
}

}  // namespace
}  // namespace kcts
