#include <limits>

#include "calls.hpp"

namespace kcts {
namespace {

/// Empty if the op takes the call.
std::string refusal_of(const Op& op, const Call& call) {
  try {
    std::ignore = op.answers(call);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

/// With garbage at each end of each of its lists of 64-bit integers in turn.
std::vector<std::pair<std::string, Call>> damaged(const Call& call) {
  std::vector<std::pair<std::string, Call>> calls;
  for (const auto& [name, tensor] : call.inputs) {
    if (tensor.dtype() != DType::i64 || tensor.size() == 0) continue;
    for (const Index entry : {Index{0}, tensor.size() - 1}) {
      for (const Index garbage : {Index{-5}, std::numeric_limits<Index>::max()}) {
        calls.emplace_back(name, call).second.inputs.at(name) =
            Tensor(DType::i64, tensor.shape(), [=, sound = tensor](Index i) {
              return i == entry ? static_cast<Bits>(garbage) : sound.bits(i);
            });
      }
    }
  }
  return calls;
}

TEST(Refusals, NameTheElementThatIsGarbage) {
  int refused = 0;
  for (const std::string& op : registry<Op>().names()) {
    for (const Case& c : small_cases(op, 12)) {
      for (const auto& [name, call] : damaged(Problem(c).call())) {
        const std::string refusal = refusal_of(find_op(op), call);
        if (refusal.empty()) continue;
        ++refused;
        ASSERT_THAT(refusal, testing::ContainsRegex(name + R"((\[[0-9, ]+\])? = )")) << c.text();
      }
    }
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace kcts
