// Real tensors, for every op. Generated inputs stand in for them.
#include <gmock/gmock.h>

#include "cases/families/case_space.hpp"
#include "cases/tensors/cut.hpp"
#include "cases/tensors/given.hpp"
#include "cases/tensors/likeness.hpp"
#include "cases/tensors/shrink_tensors.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

using testing::HasSubstr;

Case as_tensors(const Case& generated) {
  Problem problem(generated);
  problem.store_inputs();
  Settings fields = problem.call().attributes.stated();
  fields["tensors"] = fmt::format("{:064x}", stream_key(0, generated.text()));
  give_tensors(fields["tensors"], {"memory"}, problem.call().inputs);
  return {generated.op(), fields};
}

/// The first output, unless a later one has values where it has positions.
Tensor output_of(const Case& c) {
  const Answers answers = Problem(c).answers();
  const auto found = std::ranges::find_if(answers, [](const Answer& answer) {
    return std::ranges::count(kIndexTypes, answer.value.dtype()) == 0;
  });
  return (found == answers.end() ? answers.front() : *found).value;
}

/// Cases of some size, with random values.
std::vector<Case> samples_of(const std::string& op) {
  std::vector<Case> cases;
  for (Index i = 0; i < 200 && cases.size() < 4; ++i) {
    Case c = case_space(op).draw(1, i, {1 << 14});
    for (const Field& field : family_fields(op)) {
      for (const char* fill : {"bits", "uniform", "normal"}) {
        if (field.role == Field::Role::fill && std::ranges::count(field.choices, fill) > 0)
          c = c.with({{field.name, fill}});
      }
    }
    if (is_valid(c) && measure(c).traffic > 1000 && output_of(c).size() > 1) cases.push_back(c);
  }
  return cases;
}

class RealTensors : public testing::TestWithParam<std::string> {};

// An output element stays the same only if each cut keeps values, indices and offsets together.
TEST_P(RealTensors, ShrinkAroundOneValueOfTheOutput) {
  for (const Case& generated : samples_of(GetParam())) {
    const Case c = as_tensors(generated);
    const Tensor output = output_of(c);
    const Bits marked = output.bits(output.size() * 2 / 3);
    const auto has_mark = [&](const Case& cut) {
      const Tensor now = output_of(cut);
      for (Index i = 0; i < now.size(); ++i) {
        if (now.bits(i) == marked) return true;
      }
      return false;
    };
    int runs = 0;
    const Case smallest = shrink_tensors(c, has_mark, [&] { return ++runs > 1500; }, {}).smallest;
    EXPECT_TRUE(has_mark(Case::parse(smallest.text()))) << generated.text();
    Index outputs = 0;
    for (const Answer& answer : Problem(smallest).answers())
      outputs = std::max(outputs, answer.value.size());
    // An element of a softmax or of a norm depends on its neighbours.
    if (GetParam().starts_with("jagged_softmax") || GetParam() == "rms_norm_quantize") continue;
    if (GetParam() == "swizzle_scales") continue;  // its output is whole tiles
    if (GetParam() == "moe_align") continue;       // an entry's number counts those before it
    EXPECT_LE(outputs, 68) << generated.text() << " " << smallest.text();
  }
}

TEST_P(RealTensors, ShrinkToAlmostNothingIfAllFail) {
  for (const Case& generated : samples_of(GetParam())) {
    const auto all_fail = [](const Case&) { return true; };
    const Case smallest =
        shrink_tensors(as_tensors(generated), all_fail, [] { return false; }, {}).smallest;
    // Swizzled scales are padded to whole tiles.
    if (generated.all().contains("swizzle") && generated.word("swizzle") != "none") continue;
    EXPECT_LE(measure(smallest).elements, 64) << generated.text() << " " << smallest.text();
    const std::vector<Case> alike = generated_like(smallest);
    ASSERT_FALSE(alike.empty()) << generated.text();
    EXPECT_LE(measure(alike.front()).elements, 64) << alike.front().text();
  }
}

TEST_P(RealTensors, AreRefusedWithTheElementNamed) {
  const Op& op = find_op(GetParam());
  for (const Case& generated : samples_of(op.name)) {
    const Call valid = call_of(as_tensors(generated));
    for (const auto& [name, tensor] : valid.inputs) {
      if (op.find(list_of(name))->types.any_of != kIndexTypes || tensor.size() == 0) continue;
      for (const Index wrong : {-7, 2'000'000'000}) {
        Call call = valid;
        const Index last = tensor.size() - 1;
        std::vector<Index> values;
        for (Index i = 0; i <= last; ++i) values.push_back(i == last ? wrong : tensor.integer(i));
        call.inputs.at(name) = Tensor::of_integers(tensor.dtype(), values).reshaped(tensor.shape());
        try {
          std::ignore = op.answers(call);
          // Entries that the cache ignores, or that lie past the total, may hold anything. A
          // negative slot is skipped.
          const bool is_spare = op.name == "lru_cache_insert" || name == "slot_mapping" ||
                                (op.name == "moe_mm" && generated.word("tail") != "none");
          EXPECT_TRUE(wrong > 0 || is_spare) << name;
        } catch (const InputError& error) {
          // A size that is too large breaks a sum, of which no one element is to blame.
          const bool is_size = op.find(list_of(name))->is_inline || name == "lengths" ||
                               name == "D_offsets" || name == "hash_size_cumsum";
          if (wrong > 0 && is_size) continue;
          EXPECT_THAT(error.what(),
                      testing::ContainsRegex(fmt::format("{}(\\[[0-9,]*\\])? = {}", name, wrong)));
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EveryOp, RealTensors, testing::ValuesIn(ops_with_cases()),
                         [](const auto& info) { return info.param; });

TEST(Cuts, KeepOffsetsAndRowsTogether) {
  const Case c = as_tensors(Case::parse("jagged_softmax:v1:lengths=2/3/0/4,cols=2"));
  const Call whole = call_of(c);
  const Call cut = call_of(c.with({{"cuts", "S+1-3/R+0+2-5/D+1"}}));
  const Tensor& offsets = cut.input("x_offsets");
  ASSERT_EQ(offsets.size(), 4);
  EXPECT_THAT((std::array{offsets.integer(1), offsets.integer(2), offsets.integer(3)}),
              testing::ElementsAre(2, 2, 5));
  EXPECT_EQ(cut.input("values").shape(), (Shape{5, 1}));
  EXPECT_EQ(cut.input("values").bits(1), whole.input("values").bits(4 * 2 + 1));
  for (const char* wrong : {"S+4", "S+2+1", "Z+0", "+0", "ones_y", "S+x", "S+0//R+0"})
    EXPECT_FALSE(is_valid(c.with({{"cuts", wrong}}))) << wrong;
}

TEST(CaseText, OneValueStandsForAWholeList) {
  EXPECT_EQ(Case::parse("group_index_select:v1:rows=100000x40,cols=128,dtype=bf16").text(),
            "group_index_select:v1:count=1x40,rows=100000x40,cols=128x40,dtype=bf16");
  EXPECT_THAT([] { require_valid(Case::parse("group_index_select:v1:rows=2x3,cols=4x2")); },
              testing::ThrowsMessage<InputError>(HasSubstr("a valid case is group_index_select:")));
}

}  // namespace
}  // namespace kcts
