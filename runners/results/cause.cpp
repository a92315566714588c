#include "runners/results/cause.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace kcts {
namespace {

/// In the order of the parts, each once.
template <class Name>
std::vector<std::string> names_of(const Cause& cause, Name name_of_part) {
  std::vector<std::string> names;
  for (const Cause::Part& part : cause.parts) {
    const std::string name = name_of_part(part);
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::string op_of(const Cause::Part& part) { return part.smallest.op(); }

}  // namespace

std::string Cause::Part::evidence() const {
  const Result& result = smallest.result;
  std::string text = result.saved_for.empty()
                         ? ""
                         : "  saved for: " + join(split(result.saved_for, '\n'), "\n    ") + "\n";
  if (!failed_primitives.empty())
    text += "  its kernels use what failed the basics: " + join(failed_primitives, ", ") + "\n";
  if (result.findings.empty()) return text + "  " + result.reason + "\n";
  text += indented(result.shrunk_findings.empty() ? result.findings : result.shrunk_findings);
  return result.intermittent ? text + "  intermittent: " + result.frequency() + "\n" : text;
}

size_t Cause::count() const {
  size_t all = 0;
  for (const Part& part : parts) all += part.count;
  return all;
}

std::string Cause::title() const {
  const std::vector<std::string> ops = names_of(*this, op_of);
  const std::vector<std::string> targets =
      names_of(*this, [](const Part& part) { return part.run->label(part.smallest.target); });
  return fmt::format(
      "{} on {}",
      !primitive.empty() ? fmt::format("the primitive '{}'", primitive)
      : ops.size() > 2   ? fmt::format("{} ops", ops.size())
                         : join(ops, " and "),
      targets.size() > 2 ? fmt::format("{} targets", targets.size()) : join(targets, " and "));
}

std::string Cause::tally() const {
  const std::vector<Finding>& findings = parts.front().smallest.result.findings;
  return fmt::format("{}, {} {}", is_stale() ? "stale expectation" : name_of(findings.front().kind),
                     count(), count() == 1 ? "case" : "cases");
}

std::string Cause::extent() const {
  std::vector<std::string> phrases;
  if (!shared.empty()) phrases.push_back("only where " + join(shared, " and "));
  if (!primitive.empty()) {
    add_list(phrases, "failing ops that use it", names_of(*this, [](const Part& part) {
               return part.smallest.result.primitive.empty() ? op_of(part) : "";
             }));
  } else if (const auto ops = names_of(*this, op_of); ops.size() > 2) {
    add_list(phrases, "ops", ops);
  }
  size_t intermittent = 0;
  for (const Part& part : parts) intermittent += part.intermittent;
  if (intermittent > 0) phrases.push_back(fmt::format("{} intermittent", intermittent));
  return join(phrases, "; ");
}

std::vector<Record> Cause::examples() const {
  std::vector<Record> records;
  std::set<std::string> ops;
  for (const Part& part : parts) {
    if (!is_stale() && (ops.empty() || is_inferred) && ops.insert(op_of(part)).second)
      records.push_back(part.smallest);
  }
  return records;
}

}  // namespace kcts
