#include <rapidcheck.h>

#include <set>

#include "calls.hpp"
#include "cases/families/family.hpp"
#include "cases/search/shrink.hpp"
#include "tolerances/bounds/rules.hpp"

namespace kcts {
namespace {

std::vector<Case> gate(const std::string& op, const Traits& traits,
                       const Constraints& constraints = {}) {
  return planned_cases(op, {.tier = Tier::gate}, Capacity::emulator, traits, constraints);
}

class EveryOp : public testing::TestWithParam<std::string> {};

TEST_P(EveryOp, GateCasesAreValidAndShellSafe) {
  EXPECT_NO_THROW(tolerance_rule(GetParam()));
  for (const Case& c : gate(GetParam(), {64, "fnuz"}, with_every_value(GetParam()))) {
    EXPECT_NO_THROW(require_valid(c)) << c.text();
    EXPECT_EQ(Case::parse(c.text()).all(), c.all());
    EXPECT_THAT(c.text(), testing::MatchesRegex("[A-Za-z0-9_:=,./+-]+"));
  }
}

TEST_P(EveryOp, EachTierReachesItsEdgesOnEverySeed) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Tier tier = seed % 4 < 2 ? Tier::gate : Tier::smoke;
    const Traits traits = seed % 2 == 0 ? Traits{64, "fnuz"} : Traits{32, "ocp"};
    const DrawnCases drawn(GetParam(), tier, seed, traits, with_every_value(GetParam()));
    Edges unreached = edges_of_family(GetParam());
    std::erase_if(unreached,
                  [&](const Edge& edge) { return tier == Tier::smoke && !edge.in_smoke; });
    for (Index i = 0; i < drawn.enough() && !unreached.empty(); i += 2) {  // the aimed ones
      const Case c = drawn.at(i);
      std::erase_if(unreached, [&](const Edge& edge) { return edge.reached_by(c); });
    }
    for (const Edge& edge : unreached) ADD_FAILURE() << edge.name << ", with seed " << seed;
  }
}

TEST_P(EveryOp, DrawsEachTypeAndRankThatTheSignatureAllows) {
  std::set<std::string> seen;
  const DrawnCases drawn(GetParam(), Tier::gate, 1, {}, with_every_value(GetParam()));
  for (Index i = 0; i < drawn.enough(); ++i) {
    const Problem problem(drawn.at(i));
    for (const auto& [name, tensor] : problem.call().inputs) {
      const std::string operand = list_of(name);
      seen.insert(fmt::format("{} {}", operand, name_of(tensor.dtype())));
      seen.insert(fmt::format("{} {}", operand, tensor.rank()));
    }
  }
  // A shape's pattern admits these, but the reference does not.
  seen.insert({"dense 1", "dense 8", "src 0", "index 0"});
  for (const Operand& input : find_op(GetParam()).inputs) {
    for (const DType dtype : input.types.any_of)
      EXPECT_TRUE(seen.contains(fmt::format("{} {}", input.name, name_of(dtype))))
          << input.name << " " << name_of(dtype);
    for (size_t rank = 0; rank <= ShapePattern::kMostRank; ++rank) {
      if (input.is_inline || !input.shape.takes_rank(rank)) continue;
      EXPECT_TRUE(seen.contains(fmt::format("{} {}", input.name, rank)))
          << input.name << " " << rank;
    }
  }
}

TEST_P(EveryOp, ACaseThatIsTooLargeIsRefusedWithItsFieldNamed) {
  for (const Case& c : small_cases(GetParam(), 3)) {
    for (const Attribute& field : fields_of(GetParam())) {
      if (field.type != Attribute::Type::integer && field.type != Attribute::Type::list) continue;
      for (const char* huge : {"3000000000", "1099511627776", "9223372036854775807"}) {
        try {
          require_valid(c.with({{field.name, huge}}));
        } catch (const InputError& error) {
          EXPECT_THAT(error.what(), testing::ContainsRegex("\\b" + field.name + "\\b")) << c.text();
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Cases, EveryOp, testing::ValuesIn(matching_ops({})),
                         [](const auto& test) { return test.param; });

TEST(Cases, MostAreTheSameOnEveryTarget) {
  std::set<std::string> texts;
  for (const Case& c : gate("cast", {64, "fnuz"})) texts.insert(c.text());
  const std::vector<Case> others = gate("cast", {32, "ocp"});
  const size_t shared = std::count_if(others.begin(), others.end(),
                                      [&](auto& c) { return texts.contains(c.text()); });
  EXPECT_GE(shared, others.size() * 4 / 5);
  EXPECT_LT(shared, others.size());
}

TEST(Fills, ThinningMovesSoThatEveryTermIsHit) {
  std::set<Index> hit;
  for (Index phase = 0; phase < 80; ++phase) {
    const std::vector<double> line =
        values_of(thinned_integers(DType::e4m3fn, {1, 5120}, 0, 1, 80, phase));
    EXPECT_EQ(std::count(line.begin(), line.end(), 0), 5120 - 64);
    for (Index k = 0; k < 5120; ++k) {
      if (line[k] != 0) hit.insert(k);
    }
  }
  EXPECT_EQ(hit.size(), 5120);
}

TEST(Shrink, KeepsOnlyWhatTheFailureNeeds) {
  const Case failing =
      Case::parse("cast:v1:rows=993,cols=512,to=e5m2,from=bf16,x=odd,y=padded,fill=edges,seed=77");
  const auto fails = [](const Case& c) {
    return c.integer("rows") > 0 && c.integer("cols") > 64 && c.word("to") == "e5m2";
  };
  EXPECT_EQ(shrink(failing, fails, [] { return false; }).smallest.text(),
            "cast:v1:rows=1,cols=65,to=e5m2");
  EXPECT_EQ(shrink(failing, fails, [] { return true; }).runs, 0);
}

TEST(Shrink, OfTheGeneratorOffersOnlyValidStepsAndComesToAnEnd) {
  auto node = gen::cases("cast", {1 << 12, {}, "rank=4"})(rc::Random(1));
  int steps = 0;
  while (const auto boldest = node.shrinks().next()) {
    for (const auto& simpler : node.shrinks()) EXPECT_TRUE(is_valid(simpler.value()));
    ASSERT_LT(++steps, 100);
    node = *boldest;
  }
  EXPECT_EQ(Problem(node.value()).elements(), 0);
  EXPECT_EQ(node.value().word("rank"), "2");
}

TEST(Cases, ARefusalNamesOnlyTheFieldsThatWouldHelp) {
  EXPECT_THAT([] { require_valid(Case::parse("cast:v1:rows=3,cols=4,to=f32,x=padded,warm=true")); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("; change to or from\n")));
  EXPECT_THAT([] { require_valid(Case::parse("dequantize_mx:v1:rows=2,cols=16,retyped=q")); },
              refuses("only e2m1"));
}

TEST(Constraints, OnOneFieldHoldTogetherInAnyOrder) {
  for (const char* text : {"cols%16,cols>=20,cols<=1000", "cols<=1000,cols>=20,cols%8,cols%16"}) {
    const Constraints constraints("cast", text);
    for (const auto& [drawn, moved] : {std::pair{3, 32}, {33, 48}, {999, 992}, {1008, 992}}) {
      const Case c = Case::parse(fmt::format("cast:v1:cols={},to=f16", drawn));
      EXPECT_FALSE(constraints.hold_for(c));
      EXPECT_EQ(constraints.nearest_to(c).integer("cols"), moved);
    }
  }
  EXPECT_FALSE(
      Constraints("cast", "cols=3|4,cols%2").hold_for(Case::parse("cast:v1:cols=3,to=f16")));
  for (const char* text :
       {"cols>=5,cols<=3", "cols%8,cols>=1,cols<=7", "cols=3,cols%2", "cols=1,cols=2"})
    EXPECT_THAT([&] { Constraints("cast", text); }, refuses("no value of cols"));
}

TEST(Constraints, GiveOtherRanksOnlyToThoseWhoNameThem) {
  const auto ranks_for = [](const std::string& text) {
    std::set<Index> ranks;
    for (const Case& c : gate("cast", {}, Constraints("cast", text)))
      ranks.insert(c.integer("rank"));
    return ranks;
  };
  EXPECT_THAT(ranks_for("x=dense"), testing::ElementsAre(2));
  EXPECT_THAT(ranks_for("rank=2|3"), testing::ElementsAre(2, 3));
  EXPECT_EQ(ranks_for("x=dense,rank=*"), ranks_for(""));
  EXPECT_EQ(ranks_for("").size(), 9);
}

TEST(Constraints, MoveMostCasesToWhereAnImplementationRuns) {
  const std::vector<Case> cases = gate(
      "cast", {32, "ocp"}, Constraints("cast", "cols%16, cols>=16, to=bf16|e5m2; to=f16, rows<=1"));
  const size_t inside = std::count_if(cases.begin(), cases.end(), [](const Case& c) {
    if (c.word("to") == "f16") return c.integer("rows") <= 1;
    return c.integer("cols") % 16 == 0 && c.integer("cols") > 0 &&
           (c.word("to") == "bf16" || c.word("to") == "e5m2");
  });
  EXPECT_GT(inside, cases.size() * 4 / 5);
  EXPECT_LT(inside, cases.size());
}

TEST(Constraints, GiveAnOptInValueOnlyToThoseWhoNameIt) {
  const auto share_dropping = [](const std::string& text) {
    const std::vector<Case> cases =
        gate("quantize_mx", {32, "ocp"}, Constraints("quantize_mx", text));
    const auto drops = [](const Case& c) { return c.word("amax_nan") == "drop"; };
    return 100 * std::ranges::count_if(cases, drops) / static_cast<double>(cases.size());
  };
  EXPECT_EQ(share_dropping(""), 0);
  EXPECT_EQ(share_dropping("cols%32;format=e5m2"), 0);
  EXPECT_NEAR(share_dropping("amax_nan=keep|drop"), 17, 6);
  EXPECT_NEAR(share_dropping("amax_nan=drop,scale_rounding=ceil"), 87, 5);
  EXPECT_FALSE(Constraints("quantize_mx", "cols%32").allow("amax_nan", "drop"));
  EXPECT_FALSE(Constraints("quantize_mx", "amax_nan=drop").allow("amax_nan", "keep"));
  EXPECT_TRUE(Constraints("quantize_mx", "amax_nan=drop;cols%32").allow("amax_nan", "keep"));
}

TEST(Shrink, LeavesAnOptInValueButNeverTakesOneUp) {
  const Case plain = Case::parse("quantize_mx:v1:rows=9,cols=70");
  const auto fails = [](const Case& c) { return c.integer("cols") > 32; };
  const auto is_over = [] { return false; };
  EXPECT_EQ(shrink(plain.with({{"amax_nan", "drop"}}), fails, is_over).smallest.word("amax_nan"),
            "keep");
  const auto fails_as_released = [&](const Case& c) {
    EXPECT_EQ(Constraints().undeclared_in(c), "");
    return fails(c);
  };
  EXPECT_GT(shrink(plain, fails_as_released, is_over).steps, 0);
}

TEST(Constraints, NameWhatIsWrongWithThem) {
  EXPECT_THAT([] { Constraints("cast", "colls%16"); }, refuses("did you mean 'cols'"));
  EXPECT_THAT([] { Constraints("cast", "to%2"); }, refuses("to is not a size"));
  EXPECT_THAT([] { Constraints("cast", "cols%0"); }, refuses("out of range"));
  EXPECT_THAT([] { Constraints("cast", "cols>1"); }, refuses("write >= or <="));
}

}  // namespace
}  // namespace kcts
