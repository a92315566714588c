#include <gmock/gmock.h>

#include <array>
#include <cstring>

#include "device/vendor/boundaries.hpp"

namespace kcts::vendor {
namespace {

template <class Offset>
std::vector<int64_t> read(Type type, int64_t count, int64_t stride) {
  std::array<Offset, 5> stored = {2, 3, 5, 7, 11};
  const View view = {
      reinterpret_cast<char*>(stored.data()), 1, 1, count, 0, 0, stride, sizeof(Offset), type};
  return boundaries_of(
      view, [](void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); });
}

TEST(Vendor, ReadsOffsetsOfEitherTypeAndAnyStride) {
  using testing::ElementsAre;
  EXPECT_THAT(read<int32_t>(Type::i32, 3, 1), ElementsAre(0, 2, 3, 5));
  EXPECT_THAT(read<int32_t>(Type::i32, 3, 2), ElementsAre(0, 2, 5, 11));
  EXPECT_THAT(read<int64_t>(Type::i64, 3, 1), ElementsAre(0, 2, 3, 5));
  EXPECT_THAT(read<int64_t>(Type::i64, 2, 4), ElementsAre(0, 2, 11));
  EXPECT_THAT(read<int64_t>(Type::i64, 0, 2), ElementsAre(0));
}

}  // namespace
}  // namespace kcts::vendor
