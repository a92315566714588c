// What the gate's large cases reach, measured on the built tensors.
#include <set>

#include "calls.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// Such as `x dense 2^32 bytes`, or `rows` for a size that passes 65535.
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
    for (const auto& [name, tensor] : problem.call().inputs) add(problem, name, tensor);
    for (const Answer& answer : problem.answers()) add(problem, answer.name, answer.value);
  }

  void add(const Problem& problem, const std::string& name, const Tensor& tensor) {
    const std::string operand = name.substr(0, name.find('.'));
    if (problem.op().find(operand)->is_inline) return;
    const Layout& layout = problem.layout(name);
    const Index bytes = layout.extent() * format_of(tensor.dtype()).bytes;
    for (const bool is_dense : {true, false}) {
      const auto note = [&](const char* limit, bool is_past) {
        reached_[fmt::format("{} {} {}", operand, is_dense ? "dense" : "strided", limit)] |=
            is_past && layout.is_dense() == is_dense;
      };
      note("2^31 bytes", bytes >> 31 > 0);
      note("2^32 bytes", bytes >> 32 > 0);
      note("2^31 elements", layout.extent() >> 31 > 0);
      note("2^32 elements", layout.extent() >> 32 > 0);
    }
  }

  std::map<std::string, bool> reached_;
};

class Limits : public testing::TestWithParam<std::string> {};

TEST_P(Limits, AreReachedUnlessListed) {
  std::vector<std::string> listed;
  EXPECT_EQ(join(Reach(GetParam(), "").missed(), "; "), "");
}

INSTANTIATE_TEST_SUITE_P(, Limits, testing::ValuesIn(matching_ops({})),
                         [](const auto& test) { return test.param; });

TEST(LimitsUnderConstraints, AreReachedAsFarAsThoseAllow) {
  using testing::Each;
  using testing::HasSubstr;
  using testing::IsEmpty;
  EXPECT_THAT(Reach("cast", "from=bf16,to=e5m2,cols%128,cols<=65536").missed(), IsEmpty());
  EXPECT_THAT(Reach("cast", "rows%48,rows<=100000,x=transposed|dense,y=padded|dense").missed(),
              IsEmpty());
  EXPECT_THAT(Reach("cast", "x=dense,y=dense,cols%16").missed(), Each(HasSubstr("strided")));
  EXPECT_THAT(Reach("grouped_mm", "groups%8,m%8,n%8,k%8").missed(),
              Reach("grouped_mm", "").missed());
}

}  // namespace
}  // namespace kcts
