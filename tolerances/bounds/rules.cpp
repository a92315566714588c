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
  root.read_choice("compare", compare, {"exact", "copy", "sum"});
  if (compare != "sum") return {compare == "copy", {}};

  std::string others = "copy";
  root.read_choice("others", others, {"exact", "copy"});
  root.require_keys({"accumulate"});
  ToleranceRule rule{others == "copy", {}};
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

class RuleTable {
 public:
  RuleTable() {
    for (const EmbeddedFile& file : embedded_rules()) {
      add(std::filesystem::path(file.name).stem(), file.text);
    }
  }

  void add(const std::string& op, std::string_view text) {
    const ToleranceRule rule = parse_rule(op, text);
    const std::scoped_lock lock(mutex_);
    require(rules_.emplace(op, rule).second, "'{}' has a tolerance rule already", op);
  }

  const ToleranceRule& find(const std::string& op) {
    const std::scoped_lock lock(mutex_);
    return find_named(rules_, op, "tolerance rule");
  }

 private:
  std::mutex mutex_;
  std::map<std::string, ToleranceRule> rules_;
};

RuleTable& rule_table() {
  static RuleTable table;
  return table;
}

}  // namespace

void add_tolerance_rule(const std::string& op, std::string_view toml_text) {
  rule_table().add(op, toml_text);
}

const ToleranceRule& tolerance_rule(const std::string& op) { return rule_table().find(op); }

}  // namespace kcts
