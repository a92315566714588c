#include "indexing.hpp"

#include <numeric>

#include "tolerances/judge/outputs.hpp"

namespace kcts::indexing {
namespace {

Shape coordinates_of(Index element, const Shape& shape) {
  Shape coordinates = shape;
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
    coordinates[axis] = element % shape[axis];
  return coordinates;
}

Index element_at(const Shape& coordinates, const Shape& shape) {
  Index element = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    element = element * shape[axis] + coordinates[axis];
  return element;
}

TEST(ScatterAdd, WhatItAddsIsTheAdjointOfAGather) {
  for (const Case& c : small_cases("scatter_add", 100)) {
    const Problem problem(c.with({{"dtype", "f32"}, {"fill", "ramp"}, {"start", "integers"}}));
    const Tensors& inputs = problem.call().inputs;
    const Tensor& index = inputs.at("index");
    const Tensor& src = inputs.at("src");
    const Tensor probe = small_integers(inputs.at("dst").shape());
    double gathered = 0;
    for (Index i = 0; i < index.size(); ++i) {
      Shape place = coordinates_of(i, index.shape());
      const double addend = src.value(element_at(place, src.shape()));
      place[c.integer("dim")] = index.integer(i);
      gathered += addend * probe.value(element_at(place, probe.shape()));
    }
    EXPECT_EQ(dot(problem.answers()[0].value, probe) - dot(inputs.at("dst"), probe), gathered)
        << c.text();
  }
}

TEST(IndexAdd, IsScatterAddWithTheIndexRepeated) {
  for (const Case& c : small_cases("index_add", 100)) {
    const Problem problem(c);
    Tensors inputs = problem.call().inputs;
    const Shape shape = inputs.at("src").shape();
    inputs.at("index") = Tensor(c.dtype("index"), shape, [&, index = inputs.at("index")](Index i) {
      return index.bits(coordinates_of(i, shape)[c.integer("dim")]);
    });
    EXPECT_EQ(bits_in(problem.answers()[0].value),
              bits_in(evaluate("scatter_add", inputs, problem.call().attributes.all()).at("out")))
        << c.text();
  }
}

TEST(IndexAdd, ElementsThatAreNotAddressedMustKeepTheirBits) {
  const auto halves = [](const std::vector<Bits>& bits) {
    return Tensor(DType::f16, {std::ssize(bits)}, [=](Index i) { return bits[i]; });
  };
  constexpr Bits kOne = 0x3C00;
  constexpr Bits kMinusZero = 0x8000;
  constexpr Bits kNan = 0x7D23;
  const Architecture arch = Architectures().find("sm_90");
  for (const char* op : {"index_add", "scatter_add"}) {
    Call call = call_of(
        op,
        {{"dst", halves({kMinusZero, 0, kNan})}, {"index", list({1})}, {"src", halves({kOne})}});
    const auto accepts = [&](const std::vector<Bits>& out) {
      call.observed = {{"out", halves(out)}};
      return judge_observed(find_op(op), call, arch).findings.empty();
    };
    EXPECT_TRUE(accepts({kMinusZero, kOne, kNan}));
    EXPECT_FALSE(accepts({0, kOne, kNan}));
    EXPECT_FALSE(accepts({kMinusZero, kOne, 0x7FFF}));
  }
}

TEST(IndexAdd, RefusesInvalidInput) {
  const Tensors valid = {
      {"dst", small_integers({3, 2})}, {"index", list({0, 2})}, {"src", small_integers({2, 2})}};
  expect_refusal("index_add", valid, {{"index", list({0, -1})}}, "index[1] = -1");
  expect_refusal("index_add", valid, {{"src", small_integers({2, 3})}}, "must have [2,2]");
  expect_refusal("index_add", valid, {{"src", small_integers({3, 2})}}, "index[1] = 2",
                 {{"dim", "1"}});
  expect_refusal("index_add", valid, {}, "dim = 2", {{"dim", "2"}});
}

TEST(ScatterAdd, RefusesInvalidInput) {
  const auto index = [](const Shape& shape) { return part_of(list({0, 1, 3, 2}), 0, shape); };
  const Tensors rest = {{"dst", small_integers({3, 2})}, {"src", small_integers({2, 3})}};
  expect_refusal("scatter_add", rest, {{"index", index({2, 2})}}, "index[1,0] = 3");
  expect_refusal("scatter_add", rest, {{"index", index({3, 1})}}, "axis 0 than the [2,3] of 'src'");
  expect_refusal("scatter_add", rest, {{"index", index({1, 3})}}, "axis 1 than the [3,2] of 'dst'");
  expect_refusal("scatter_add", rest, {{"index", index({2})}}, "rank must be 2");
}

TEST(JaggedIndexSelect, EqualsSegmentBySegment) {
  for (const Case& c : small_cases("jagged_index_select")) {
    const Problem problem(c);
    const Tensors& inputs = problem.call().inputs;
    const std::vector<double> lengths = values_of(inputs.at("lengths"));
    std::vector<Bits> output;
    std::vector<double> output_lengths;
    for (Index i = 0; i < c.integer("count"); ++i) {
      const auto segment = lengths.begin() + inputs.at("indices").integer(i);
      const Index first = std::accumulate(lengths.begin(), segment, 0.0) * c.real("cols");
      const Shape shape = {static_cast<Index>(*segment), c.integer("cols")};
      for (const Bits bits : bits_in(part_of(inputs.at("values"), first, shape)))
        output.push_back(bits);
      output_lengths.push_back(*segment);
    }
    EXPECT_EQ(bits_in(problem.answers()[0].value), output) << c.text();
    EXPECT_EQ(values_of(problem.answers()[1].value), output_lengths) << c.text();
  }
}

TEST(KeyedJaggedIndexSelect, EqualsKeyByKey) {
  for (const Case& c : small_cases("keyed_jagged_index_select")) {
    const Problem keyed(c.with({{"dtype", "f16"}, {"weights", "f32"}}));
    const Tensors& inputs = keyed.call().inputs;
    const Index segments = inputs.at("lengths").size();
    const Index batch = c.integer("batch_size") > 0 ? c.integer("batch_size") : segments;
    for (const auto& [name, answer] : {std::pair{"values", 0}, std::pair{"weights", 2}}) {
      std::vector<Bits> joined;
      for (Index segment = 0; segment < segments; segment += batch) {
        const Index first = inputs.at("offsets").integer(segment);
        const Index end = inputs.at("offsets").integer(segment + batch);
        const Tensors alone = evaluate(
            "jagged_index_select", {{"values", part_of(inputs.at(name), first, {end - first})},
                                    {"lengths", part_of(inputs.at("lengths"), segment, {batch})},
                                    {"indices", inputs.at("indices")}});
        for (const Bits bits : bits_in(alone.at("output"))) joined.push_back(bits);
      }
      EXPECT_EQ(bits_in(keyed.answers()[answer].value), joined) << c.text();
    }
  }
}

TEST(JaggedIndexSelect, RefusesInvalidInput) {
  const Tensors valid = {{"values", small_integers({6})},
                         {"grad", small_integers({3})},
                         {"lengths", list({1, 0, 3, 2})},
                         {"indices", list({2, 1})}};
  for (const std::string op : {"jagged_index_select", "keyed_jagged_index_select"}) {
    expect_refusal(op, valid, {{"lengths", list({1, -1, 3, 2})}}, "lengths[1] = -1");
    expect_refusal(op, valid, {{"lengths", list({1, 0, 6, 2})}},
                   "lengths[2] = 6 overruns 'values'");
    expect_refusal(op, valid, {{"lengths", list({1, INT64_MAX, 3, 2})}}, "2^40");
    expect_refusal(op, valid, {{"indices", list({2, 4})}}, "indices[1] = 4");
    expect_refusal(op + "_backward", valid, {{"grad", small_integers({4})}}, "segments have 3");
    expect_refusal(op + "_backward", valid, {{"num_output_rows", list({5})}}, "lengths[3] = 2");
  }
  const std::string op = "keyed_jagged_index_select";
  expect_refusal(op, valid, {}, "indices[0] = 2", {{"batch_size", "2"}});
  expect_refusal(op, valid, {}, "multiple of batch_size = 3", {{"batch_size", "3"}});
  expect_refusal(op, valid, {{"offsets", list({0, 1, 0, 4, 6})}}, "offsets[2] = 0");
  expect_refusal(op, valid, {{"weights", small_integers({5})}}, "must have [6]");
}

}  // namespace
}  // namespace kcts::indexing
