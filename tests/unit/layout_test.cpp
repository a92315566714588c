#include <set>

#include "calls.hpp"

namespace kcts {
namespace {

const std::vector<Shape> kShapes = {{}, {7}, {2, 3, 5}, {1, 1, 17}, {3, 4, 1}, {2, 3, 4, 5}};

Index position_by_strides(const Shape& shape, const Shape& strides, Index element) {
  Index position = 0;
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
    position += element % shape[axis] * strides[axis];
  return position;
}

void expect_visits_each_place_once(const Shape& shape, const Layout& layout, bool may_alias) {
  std::set<Index> places;
  for (Index i = 0; i < element_count(shape); ++i) {
    EXPECT_EQ(layout.position_of(i), position_by_strides(shape, layout.strides(), i));
    EXPECT_EQ(layout.position_of(layout.owner_of(i)), layout.position_of(i));
    EXPECT_TRUE(places.insert(layout.position_of(i)).second || may_alias);
  }
  Index next = 0;
  for (const Index end : {layout.extent() / 3, layout.extent()}) {
    layout.for_each(next, end, [&](Index position, Slice slice) {
      EXPECT_EQ(position, std::exchange(next, next + slice.count));
      for (Index i = 0; slice.first != Layout::kGap && i < slice.count; ++i) {
        EXPECT_EQ(layout.position_of(slice.at(i)), position + i);
        EXPECT_EQ(places.erase(position + i), 1);
      }
    });
    EXPECT_EQ(next, end);
  }
  EXPECT_THAT(places, testing::IsEmpty());
}

TEST(Layout, VisitsEachElementWhereItsStridesSay) {
  for (const auto* names : {&kDistinctLayouts, &kAliasingLayouts, &kFarLayouts}) {
    for (const std::string& name : *names) {
      for (const Shape& shape : kShapes) {
        SCOPED_TRACE(name + to_string(shape));
        for (uint64_t key = 0; key < 4; ++key)
          expect_visits_each_place_once(shape, Layout(shape, name, key),
                                        names == &kAliasingLayouts);
      }
    }
  }
}

TEST(Layout, PermutedAndTwoOthersGiveEveryOrderOfAxes) {
  const Shape shape = {2, 3, 5, 7};
  std::set<Shape> orders = {Layout(shape, "dense").strides(),
                            Layout(shape, "transposed").strides()};
  for (uint64_t key = 0; key < 300; ++key) orders.insert(Layout(shape, "permuted", key).strides());
  EXPECT_EQ(orders.size(), 24);
}

TEST(Layout, HasTheStridesThatTheDocsGive) {
  const auto strides = [](const char* name) { return Layout({3, 4, 5}, name).strides(); };
  EXPECT_EQ(strides("sliced"), (Shape{80, 16, 1}));
  EXPECT_EQ(strides("broadcast_rows"), (Shape{0, 5, 1}));
  EXPECT_EQ(strides("broadcast_cols"), (Shape{4, 1, 0}));
  EXPECT_EQ(strides("overlapping"), (Shape{14, 3, 1}));
  EXPECT_EQ(strides("far"), (Shape{2181038100, 5, 1}));
  EXPECT_EQ(strides("far_t"), (Shape{2181038100, 1, 4}));
}

}  // namespace
}  // namespace kcts
