// What the gate's large cases reach, measured on the built tensors.
#include <set>

#include "calls.hpp"
#include "cases/families/case_space.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// `x:dense` is reached if x, when dense, passes 2^32 elements, and `rows` if that passes 65535.
class Reach {
 public:
  Reach(const std::string& op, const std::string& text) {
    const Constraints constraints(op, text);
    for (const Case& c :
         planned_cases(op, {.tier = Tier::gate, .drawn = 1}, Capacity::emulator, {}, constraints)) {
      if (constraints.hold_for(c)) add(c);
    }
  }

  [[nodiscard]] std::vector<std::string> missed() const {
    std::vector<std::string> names;
    for (const auto& [name, is_reached] : reached_) {
      if (!is_reached) names.push_back(name);
    }
    return names;
  }

 private:
  void add(const Case& c) {
    for (const Field& field : find_family(c.op()).shape) {
      if (field.role != Field::Role::size) continue;
      reached_[field.name] |= std::ranges::max(c.list(field.name)) > 65535;
    }
    const Problem problem(c);
    for (const auto& [name, tensor] : problem.call().inputs) add(problem, name);
    for (const Answer& answer : problem.answers()) add(problem, answer.name);
  }

  void add(const Problem& problem, const std::string& name) {
    const std::string operand = list_of(name);
    if (problem.op().find(operand)->is_inline) return;
    const Layout& layout = problem.layout(name);
    const bool is_past = layout.extent() > Index{1} << 32;
    reached_[operand + ":dense"] |= is_past && layout.is_dense();
    reached_[operand + ":strided"] |= is_past && !layout.is_dense();
  }

  std::map<std::string, bool> reached_;
};

class Limits : public testing::TestWithParam<std::string> {};

TEST_P(Limits, AreReachedUnlessListed) {
  std::vector<std::string> listed;
  for (const std::string& line :
       split(read_text_file(KCTS_TESTS "/unit/unreached_limits.txt"), '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.size() > 1 && words[0] == GetParam())
      listed.insert(listed.end(), words.begin() + 1, words.end());
  }
  EXPECT_THAT(Reach(GetParam(), "").missed(), testing::UnorderedElementsAreArray(listed));
}

INSTANTIATE_TEST_SUITE_P(, Limits, testing::ValuesIn(matching_ops({})),
                         [](const auto& test) { return test.param; });

TEST(LimitsOfAnOperand, HaveACaseBetweenEachTwo) {
  std::set<std::string> seen;
  for (const LargeCase& large : case_space("cast").large("from=f32,to=f16")) {
    const Problem problem(Case::parse("cast:v1:" + large.fields));
    const Tensor& x = problem.call().inputs.at("x");
    if (x.dtype() != DType::f32) continue;
    seen.insert(
        fmt::format("{} {}", problem.layout("x").is_dense(), std::bit_width<Bits>(x.size()) - 1));
  }
  // 2^29 and 2^30 of them are 2^31 and 2^32 bytes.
  for (const int bits : {29, 30, 31, 32}) {
    for (const bool is_dense : {true, false})
      EXPECT_THAT(seen, testing::Contains(fmt::format("{} {}", is_dense, bits)));
  }
}

TEST(LimitsUnderConstraints, AreReachedAsFarAsThoseAllow) {
  using testing::Each;
  using testing::HasSubstr;
  using testing::IsEmpty;
  EXPECT_THAT(Reach("cast", "from=bf16,to=e5m2,cols%128,cols<=65536").missed(), IsEmpty());
  EXPECT_THAT(Reach("cast", "rows%48,rows<=100000,x=transposed|dense,y=padded|dense").missed(),
              IsEmpty());
  for (const char* text : {"cols%16,cols>=20", "from=f32,rows<=16;from=bf16", "cols<=64;cols%128"})
    EXPECT_THAT(Reach("cast", text).missed(), IsEmpty()) << text;
  EXPECT_THAT(Reach("cast", "rank=1").missed(), testing::ElementsAre("rows"));
  EXPECT_THAT(Reach("cast", "x=dense,y=dense,cols%16").missed(), Each(HasSubstr("strided")));
  EXPECT_THAT(Reach("grouped_mm", "groups%8,m%8,n%8,k%8").missed(),
              Reach("grouped_mm", "").missed());
}

}  // namespace
}  // namespace kcts
