#include "tolerances/bounds/rules.hpp"

#include <filesystem>
#include <mutex>

#include "support/registry.hpp"
#include "support/text.hpp"
#include "support/toml.hpp"

namespace kcts {

std::vector<EmbeddedFile> embedded_rules();

namespace {

ToleranceRule::Step parse_step(const toml::node& node) {
  using enum ToleranceRule::Unit;
  const TomlTable table(node, {"unit", "interval"});
  table.require_keys({"unit"});
  std::string unit;
  table.read_choice("unit", unit, {"matrix", "f32", "output"});
  ToleranceRule::Step step{unit == "matrix" ? matrix : unit == "f32" ? f32 : output};
  table.read("interval", step.interval, 1, kMostElements);
  return step;
}

ToleranceRule parse_rule(const std::string& op, std::string_view text) {
  const toml::table document = parse_versioned_toml(text, "the tolerance rule of " + op);
  const TomlTable root(document, {"version", "compare", "others", "why", "accumulate"});
  root.require_keys({"compare", "why"});
  std::string compare;
  root.read_choice("compare", compare, {"exact", "copy", "interval", "sum"});
  if (compare != "sum") return {op, compare == "copy", {}};

  std::string others = "copy";
  root.read_choice("others", others, {"exact", "copy"});
  root.require_keys({"accumulate"});
  ToleranceRule rule{op, others == "copy", {}};
  for (const auto& [mode, list] : as_table(*root.find("accumulate"))) {
    std::vector<ToleranceRule::Step>& steps = rule.accumulators[std::string(mode.str())];
    for (const toml::node& node : as_array(list)) steps.push_back(parse_step(node));
    // A matrix unit drops out on an architecture that lacks one, and something must still add.
    require(!steps.empty() && steps.back().unit != ToleranceRule::Unit::matrix,
            "{}: the last unit of accumulate.{} must be f32 or output", position_of(list),
            mode.str());
  }
  return rule;
}

Registry<ToleranceRule>& rules() {
  static Registry<ToleranceRule> all;
  static std::once_flag built_in;
  std::call_once(built_in, [] {
    for (const EmbeddedFile& file : embedded_rules()) {
      all.add(parse_rule(std::filesystem::path(file.name).stem(), file.text));
    }
  });
  return all;
}

}  // namespace

void add_tolerance_rule(const std::string& op, std::string_view toml_text) {
  rules().add(parse_rule(op, toml_text));
}

const ToleranceRule& tolerance_rule(const std::string& op) {
  if (op.starts_with("basic_") && rules().find(op) == nullptr) return tolerance_rule("basics");
  return rules().at(op, "tolerance rule");
}

}  // namespace kcts
