#include "cases/families/case_space.hpp"

#include <set>

#include "cases/basics/basics.hpp"
#include "cases/generators/cases.hpp"
#include "cases/generators/limits.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

CaseSpace space_of(const Family& family) {
  const Fields& fields = family_fields(family.name);
  return {.name = family.name,
          .fields = {fields.begin(), fields.end()},
          .size_count = family.shape.size(),
          .draw = std::bind_front(draw_case, family.name),
          .measure = [](const Case& c) { return size_of(Problem(c)); },
          .edges = edges_of_family(family.name),
          .large = std::bind_front(large_cases, family.name)};
}

}  // namespace

CaseSize size_of(const Problem& problem) {
  return {problem.elements(), problem.work(), problem.bytes(), problem.traffic(), problem.flops()};
}

const CaseSpace& case_space(const std::string& op) {
  Registry<CaseSpace>& spaces = registry<CaseSpace>();
  if (const CaseSpace* known = spaces.find(op)) return *known;
  // It is made on first use, as a Family and its Op are registered in either order.
  const Family* family = registry<Family>().find(op);
  if (family == nullptr) refuse_unknown("op", op, ops_with_cases());
  static std::mutex adding;
  const std::scoped_lock lock(adding);
  if (spaces.find(op) == nullptr)
    is_basic(op) ? spaces.add(basic_space(op), Listed::no) : spaces.add(space_of(*family));
  return spaces.at(op, "op");
}

std::vector<std::string> ops_with_cases(const std::vector<std::string>& globs) {
  std::set<std::string> names;
  for (const auto& some : {registry<Family>().names(), registry<CaseSpace>().names()})
    names.insert(some.begin(), some.end());
  if (std::ranges::any_of(globs, [](auto& glob) { return glob.starts_with("basic_"); }))
    names.insert(basic_ops().begin(), basic_ops().end());
  return matching_names({names.begin(), names.end()}, globs, "op");
}

}  // namespace kcts
