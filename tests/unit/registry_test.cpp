#include "support/registry.hpp"

#include <gmock/gmock.h>

namespace kcts {
namespace {

struct Entry {
  std::string name;
  int number;
};

TEST(Registry, RefusesASecondEntryOfOneName) {
  const Registration<Entry> first({"twin", 1});
  EXPECT_THAT([] { const Registration<Entry> second({"twin", 2}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("'twin' is registered twice")));
  EXPECT_EQ(registry<Entry>().at("twin", "entry").number, 1);
}

}  // namespace
}  // namespace kcts
