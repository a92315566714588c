// kcts/rapidcheck.hpp, as a user's properties see it.
#include <gmock/gmock.h>

#include <kcts/rapidcheck.hpp>
#include <set>

extern "C" const kcts_plugin* sound_plugin();

namespace {

using rc::detail::FailureResult;
using rc::detail::GaveUpResult;
using rc::detail::SuccessResult;
using testing::HasSubstr;

constexpr const char* kOp = "group_index_select";
constexpr const char* kDense = "table=dense,picked=dense";

rc::detail::TestResult check(const kcts::Implementation& run) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = 60;
  const auto property = [&] { kcts::assert_conforms(*kcts::cases(kOp, kDense), run); };
  return rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
}

const DLTensor& first_output(const kcts_call* call) { return *kcts_find_member(call, "output", 0); }

TEST(RapidCheckHeader, ARightImplementationPasses) {
  EXPECT_TRUE(check(sound_plugin()->run).is<SuccessResult>());
}

TEST(RapidCheckHeader, AWrongOneFailsAndShrinksWithinItsConstraints) {
  const auto result = check([](const kcts_call* call) {
    const kcts_status status = sound_plugin()->run(call);
    EXPECT_EQ(status, KCTS_OK);
    const DLTensor& out = first_output(call);
    if (out.shape[0] > 0 && out.shape[1] > 32) *static_cast<uint8_t*>(out.data) ^= 1;
    return status;
  });
  ASSERT_TRUE(result.is<FailureResult>());
  EXPECT_THAT(result.get<FailureResult>().description,
              testing::AllOf(HasSubstr("FAIL  group_index_select:v1:count=1,rows=1,cols=33 on cpu"),
                             HasSubstr("wrong-value")));
}

TEST(RapidCheckHeader, OneThatDeclinesEverythingDoesNotPass) {
  EXPECT_TRUE(check([](const kcts_call*) { return KCTS_UNSUPPORTED; }).is<GaveUpResult>());
}

TEST(RapidCheckHeader, AnAssertionInsideTheCallFailsTheProperty) {
  const auto result = check([](const kcts_call* call) {
    RC_ASSERT(first_output(call).shape[0] < 5);
    return sound_plugin()->run(call);
  });
  ASSERT_TRUE(result.is<FailureResult>());
  EXPECT_THAT(result.get<FailureResult>().description, HasSubstr("5 < 5"));
}

TEST(RapidCheckHeader, DrawsTheCasesOfTheGate) {
  std::set<std::string> drawn;
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const std::string text = kcts::detail::Reply::of(kcts_draw, kOp, seed, "cpu", kDense).answer();
    EXPECT_THAT(kcts::detail::Reply::of(kcts_plan, kOp, "gate", seed, "cpu", kDense).answer(),
                HasSubstr(text + "\n"));
    drawn.insert(text);
  }
  EXPECT_EQ(drawn.size(), 5);
}

TEST(RapidCheckHeader, NamesWhatIsWrongWithItsArguments) {
  const auto refuses = [](const char* text) {
    return testing::ThrowsMessage<std::invalid_argument>(HasSubstr(text));
  };
  const auto draw = [](const rc::Gen<std::string>& gen) { return gen(rc::Random()).value(); };
  EXPECT_THAT([&] { draw(kcts::cases("kast")); }, refuses("did you mean 'cast'"));
  EXPECT_THAT([&] { draw(kcts::cases("cast", "colz%4")); }, refuses("did you mean 'cols'"));
  EXPECT_THAT([&] { draw(kcts::cases("cast", "from=f16,to=f16")); },
              refuses("meets the constraints"));
  EXPECT_THAT([] { kcts::assert_conforms("cast:v1:rows=-1", nullptr); }, refuses("rows"));
}

}  // namespace
