#include "calls.hpp"

namespace kcts {
namespace {

Tensor zeros(const Shape& shape, DType dtype = DType::f32) {
  return {dtype, shape, [](Index) { return Bits{0}; }};
}

NamedSizes sizes_of(const ShapePattern& pattern, const Shape& shape, NamedSizes known = {}) {
  pattern.match("x", shape, known);
  return known;
}

/// An op whose output has the shape that `shape_of` gives.
Op op_of(const std::vector<Operand>& inputs, const Operand& output,
         const std::function<Shape(const Call&)>& shape_of) {
  return {{"mine", "", inputs, {output}, {Attribute::integer("room", "4", "")}},
          [=](const Call& call) -> Answers { return {{output.name, zeros(shape_of(call))}}; }};
}

Answers answers_of(const Op& op, const Tensors& inputs) {
  return op.answers({inputs, Attributes(op.attributes, {})});
}

TEST(ShapePattern, GivesEachNameItsSize) {
  const NamedSizes sizes = sizes_of("[G, ..., 17*B+1]", {2, 3, 4, 52});
  EXPECT_EQ(sizes.at("G").value, Shape{2});
  EXPECT_EQ(sizes.at("...").value, (Shape{3, 4}));
  EXPECT_EQ(sizes.at("B").value, Shape{3});
  EXPECT_EQ(sizes_of("[M, 1] | [M, K]", {5, 7}).at("K").value, Shape{7});
}

TEST(ShapePattern, SaysWhatAShapeShouldBeAndWhy) {
  const NamedSizes known = {{"C", {{33}, "q"}}, {"...", {{6}, "q"}}};
  EXPECT_THAT([&] { sizes_of("[..., ceil(C/32)]", {6, 1}, known); },
              refuses("'x' has shape [6,1], but must have [6,2]: that is [..., ceil(C/32)], with "
                      "... = [6] from 'q' and C = 33 from 'q'"));
  EXPECT_THAT([&] { sizes_of("[..., C]", {2, 3, 33}, known); }, refuses("must have [6,33]"));
  EXPECT_THAT([] { sizes_of("[2*H]", {7}); }, refuses("must have [2*H]"));
  EXPECT_THAT([] { sizes_of("[N, N]", {2, 3}); }, refuses("must have [N, N]"));
  EXPECT_THAT([] { sizes_of("[A] | [A, B, C]", {1, 1}); }, refuses("must have [A] | [A, B, C]"));
  EXPECT_THAT([] { sizes_of("[..., C]", Shape(9, 1)); }, refuses("rank must be from 1 to 8"));
}

TEST(ShapePattern, ReadsFormulasInParentheses) {
  const NamedSizes known = {{"N", {{10}, "ids"}}, {"B", {{4}, "block"}}};
  EXPECT_THAT([&] { sizes_of("[N+3*(B-1), ceil((N+3*(B-1))/B)]", {0, 0}, known); },
              refuses("must have [19,5]"));
  EXPECT_EQ(sizes_of("[(M-1)]", {6}).at("M").value, Shape{7});
  for (const char* text : {"[(M-N)]", "[(M-1-1)]", "[(M]", "[()]"})
    EXPECT_THROW(ShapePattern{text}, InputError) << text;
}

TEST(ShapePattern, DoesNotOverflow) {
  const NamedSizes known = {{"A", {{kMostElements}, "a"}}};
  EXPECT_THAT([&] { sizes_of("[A*A]", {0}, known); }, refuses("but must have"));
}

TEST(ShapePattern, RefusesWhatItCannotRead) {
  for (const char* text : {"M, K", "[M,, K]", "[M-1]", "[ceil(M)]", "[..., ...S]", "[M] |"})
    EXPECT_THROW(ShapePattern{text}, InputError) << text;
}

TEST(Signature, RefusesInputsBeforeTheReferenceSeesThem) {
  const Op op = op_of({{"a", "[M, K]", kWideFloats, ""}, {"b", "[K]", "a", ""}},
                      {"y", "[M]", DType::f32, ""}, [](const Call&) { return Shape{2}; });
  const auto with = [&](const Tensors& inputs) { return [=] { answers_of(op, inputs); }; };
  const Tensor a = zeros({2, 3});
  EXPECT_EQ(answers_of(op, {{"a", a}, {"b", zeros({3})}}).size(), 1);
  EXPECT_THAT(with({{"a", a}}), refuses("'b' is missing"));
  EXPECT_THAT(with({{"a", a}, {"b", zeros({3}, DType::f16)}}), refuses("but must be f32"));
  EXPECT_THAT(with({{"a", a}, {"b", zeros({4})}}), refuses("K = 3 from 'a'"));
}

TEST(Signature, GivesEachMemberOfAListSizesOfItsOwn) {
  const std::string op = "group_index_select_backward";
  Tensors inputs = {{"grad.0", zeros({2, 5})},
                    {"indices.0", zeros({2}, DType::i32)},
                    {"grad.1", zeros({3})},
                    {"indices.1", zeros({3}, DType::i32)},
                    {"rows", Tensor::of_integers(DType::i64, {1, 1})}};
  EXPECT_EQ(evaluate(op, inputs).size(), 2);
  inputs.at("indices.1") = zeros({2}, DType::i32);
  EXPECT_THAT([&] { evaluate(op, inputs); }, refuses("N = 3 from 'grad.1'"));
  inputs.at("indices.1") = zeros({3}, DType::i64);
  EXPECT_THAT([&] { evaluate(op, inputs); }, refuses("'indices.1' has type i64, but must be i32"));
  inputs.erase("indices.1");
  EXPECT_THAT([&] { evaluate(op, inputs); }, refuses("'indices.1' is missing"));
}

TEST(Signature, OfANewOpCannotRevealASizeThatDependsOnTheData) {
  const Operand x = {"x", "[N]", kIndexTypes, ""};
  const auto by_value = [](const Call& call) { return Shape{call.input("x").integer(0)}; };
  EXPECT_THAT([&] { op_of({x}, {"y", "[U]", DType::f32, ""}, by_value); },
              refuses("would tell a kernel part of the answer"));

  // Nor can its reference give another shape than the one declared.
  const auto is_caught = testing::ThrowsMessage<RunError>(testing::HasSubstr("its signature"));
  const Tensors three = {{"x", Tensor::of_integers(DType::i64, {3})}};
  const Op padded = op_of({x}, {"y", "[room]", DType::f32, ""}, by_value);
  EXPECT_EQ(answers_of(padded, {{"x", Tensor::of_integers(DType::i64, {4})}}).size(), 1);
  EXPECT_THAT([&] { answers_of(padded, three); }, is_caught);
  const Op by_absent = op_of({x, Operand{"w", "[U]", DType::f32, ""}.optional()},
                             {"y", "[U]", DType::f32, ""}, by_value);
  EXPECT_THAT([&] { answers_of(by_absent, three); }, is_caught);
}

TEST(Signature, MustKnowWhatItsTypesFollow) {
  EXPECT_THAT([] { op_of({{"x", "[N]", DType::f32, ""}}, {"y", "[N]", "z", ""}, nullptr); },
              refuses("follows 'z'"));
}

}  // namespace
}  // namespace kcts
