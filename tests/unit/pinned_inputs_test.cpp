// A saved case names the same input bytes for ever. Add lines to pinned_inputs.txt; change none.
#include <omp.h>

#include <set>

#include "calls.hpp"
#include "cases/families/family.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

std::string pinned_line(const Case& c) {
  Problem problem(c);
  problem.store_inputs();
  uint64_t digest = 0;
  const auto add_layout = [&](const std::string& name, const Tensor& tensor) {
    const Layout& layout = problem.layout(name);
    digest = stream_key(digest, fmt::format("{} {} {} {} {}", name, name_of(tensor.dtype()),
                                            to_string(tensor.shape()), to_string(layout.strides()),
                                            layout.shift()));
  };
  for (const auto& [name, tensor] : problem.call().inputs) {
    add_layout(name, tensor);
    for (Index i = 0; i < tensor.size(); ++i) digest = mix(digest, tensor.bits(i));
  }
  for (const Answer& answer : problem.answers()) add_layout(answer.name, answer.value);
  return fmt::format("{:016x} {}", digest, c.text());
}

std::vector<std::string> pinned_lines() {
  return split(trim(read_text_file(KCTS_TESTS "/unit/pinned_inputs.txt")), '\n');
}
Case case_of(const std::string& line) { return Case::parse(line.substr(17)); }

bool is_attribute(const std::string& op, const Field& field) {
  return std::ranges::count(find_op(op).attributes, field.name, &Attribute::name) > 0;
}

TEST(PinnedInputs, HoldWithOneThreadAndWithMany) {
  for (const int threads : {1, 5}) {
    omp_set_num_threads(threads);
    for (const std::string& line : pinned_lines()) EXPECT_EQ(pinned_line(case_of(line)), line);
  }
}

TEST(PinnedInputs, CoverEveryChoiceOfEveryField) {
  std::set<std::string> covered;
  const auto covers_more = [&](const Case& c) {
    const size_t before = covered.size();
    for (const Field& field : family_fields(c.op())) {
      if (!field.choices.empty() && !is_attribute(c.op(), field))
        covered.insert(c.op() + " " + field.name + " " + c.word(field.name));
    }
    return covered.size() > before;
  };
  for (const std::string& line : pinned_lines()) covers_more(case_of(line));
  std::string missing;
  for (const std::string& op : matching_ops({})) {
    for (const Case& c : small_cases(op, 400)) {
      if (c.text().size() < 200 && Problem(c).elements() > 64 && covers_more(c))
        missing += pinned_line(c) + "\n";
    }
  }
  EXPECT_TRUE(missing.empty()) << "add these to pinned_inputs.txt:\n" << missing;
}

TEST(PinnedInputs, AnswersDoNotDependOnTheThreadCount) {
  const auto answer = [](int threads) {
    omp_set_num_threads(threads);
    const Problem problem(
        Case::parse("scaled_grouped_mm:v1:groups=130/70,n=200,k=300,format=e5m2,fill=wide"));
    const Tensor out = problem.answers()[0].value.stored();
    return values_of(out);
  };
  EXPECT_EQ(answer(1), answer(5));
}

}  // namespace
}  // namespace kcts
