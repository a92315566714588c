#include "cases/search/far_twins.hpp"

#include <gmock/gmock.h>

namespace kcts {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::vector<std::string> twins(const std::string& text, const char* constraints, bool each_alone) {
  const Case c = Case::parse(text);
  std::vector<std::string> texts;
  for (const Case& twin : far_twins(c, Constraints(c.op(), constraints), each_alone))
    texts.push_back(twin.text());
  return texts;
}

const std::string kCast = "cast:v1:rows=3,cols=5,to=e5m2,from=bf16";

TEST(FarTwins, KeepTheTypesAndTheOrderOfAxes) {
  EXPECT_THAT(twins(kCast + ",y=transposed", "", false), ElementsAre(kCast + ",x=far,y=far_t"));
}

TEST(FarTwins, CanSpreadEachOperandAlone) {
  EXPECT_THAT(twins(kCast, "", true), UnorderedElementsAre(kCast + ",x=far", kCast + ",y=far"));
}

TEST(FarTwins, StayInsideTheConstraints) {
  EXPECT_THAT(twins(kCast, "x=dense", false), ElementsAre(kCast + ",y=far"));
  EXPECT_THAT(twins(kCast, "x=dense,y=dense", false), IsEmpty());
}

}  // namespace
}  // namespace kcts
