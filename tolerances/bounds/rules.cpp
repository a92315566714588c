#include "tolerances/bounds/rules.hpp"

#include <algorithm>
#include <filesystem>

#include "support/text.hpp"
#include "support/toml.hpp"

namespace kcts {

std::vector<EmbeddedFile> embedded_rules();

namespace {

struct StageRule {
  std::string unit;
  Index interval = kMostElements;
};

struct Rule {
  std::string compare;
  /// How an op that adds is compared where its outputs are not sums.
  std::string others = "copy";
  /// By the value of the op's `accumulate` attribute; "always" if it has none.
  std::map<std::string, std::vector<StageRule>> stages;
};

Rule parse_rule(const EmbeddedFile& file) {
  const toml::table document = parse_versioned_toml(file.text, std::string(file.name));
  const TomlTable root(document, {"version", "compare", "others", "why", "accumulate"});
  root.require_keys({"compare", "why"});
  Rule rule;
  root.read_choice("compare", rule.compare, {"exact", "copy", "sum"});
  if (rule.compare != "sum") return rule;
  root.read_choice("others", rule.others, {"exact", "copy"});
  root.require_keys({"accumulate"});
  for (const auto& [mode, stages] : as_table(*root.find("accumulate"))) {
    for (const toml::node& node : as_array(stages)) {
      const TomlTable table(node, {"unit", "interval"});
      table.require_keys({"unit"});
      StageRule& stage = rule.stages[std::string(mode.str())].emplace_back();
      table.read_choice("unit", stage.unit, {"matrix", "f32", "output"});
      table.read("interval", stage.interval, 1, kMostElements);
    }
  }
  return rule;
}

const Rule& rule_for(const std::string& op) {
  static const auto rules = [] {
    std::map<std::string, Rule> all;
    for (const EmbeddedFile& file : embedded_rules()) {
      all[std::filesystem::path(file.name).stem()] = parse_rule(file);
    }
    return all;
  }();
  return find_named(rules, op, "tolerance entry");
}

/// The matrix unit that multiplies `operands`. Without FP8 hardware they are widened to 16 bits.
std::optional<Stage> matrix_stage(DType operands, const Architecture& arch, Index interval) {
  if (operands == DType::f32) return std::nullopt;
  const bool widened = is_fp8(operands) && arch.fp8 == "none";
  const Accumulator& unit =
      is_fp8(operands) && !widened ? arch.fp8_accumulator : arch.b16_accumulator;
  // No FP8 value is a subnormal of bf16.
  const bool flushes = !widened && unit.flushes(operands == DType::bf16);
  if (unit.block == 1 && !unit.truncates && unit.sum_bits == 23 && unit.exact && !flushes) {
    return std::nullopt;  // the f32 stage that follows does the adding
  }
  return Stage{.matrix = unit, .interval = interval, .flushes = flushes};
}

std::vector<Stage> stages_for(const std::vector<StageRule>& steps, DType operands, DType output,
                              const Architecture& arch) {
  std::vector<Stage> stages;
  for (const StageRule& step : steps) {
    if (step.unit != "matrix") {
      stages.push_back({std::nullopt, step.unit == "output" ? output : DType::f32, step.interval});
    } else if (const std::optional<Stage> stage = matrix_stage(operands, arch, step.interval)) {
      stages.push_back(*stage);
    }
  }
  return stages;
}

}  // namespace

std::vector<Stage> without_flushing(std::vector<Stage> stages) {
  for (Stage& stage : stages) stage.flushes = false;
  return stages;
}

bool Tolerance::is_conservative() const {
  return std::any_of(stages.begin(), stages.end(),
                     [](const Stage& stage) { return stage.matrix && !stage.matrix->known; });
}

const std::string& comparison_of(const std::string& op) { return rule_for(op).compare; }

Tolerance tolerance_for(const std::string& op, const Attributes& attributes, const Answer& answer,
                        const Architecture& arch) {
  const Rule& rule = rule_for(op);
  const std::string& plain = rule.compare == "sum" ? rule.others : rule.compare;
  Tolerance tolerance{.nan_payloads_matter = plain == "copy", .stages = {}};
  if (!answer.summation) return tolerance;
  const std::string chosen =
      attributes.all().contains("accumulate") ? attributes.word("accumulate") : "always";
  require(rule.stages.contains(chosen), "the tolerance entry of {} lacks accumulate.{}", op,
          chosen);
  for (const auto& [mode, steps] : rule.stages) {
    (mode == chosen ? tolerance.stages : tolerance.alternatives["accumulate=" + mode]) =
        stages_for(steps, answer.summation->operands, answer.value.dtype(), arch);
  }
  // No CPU flushes operands, so this is the stand-in for an architecture that was not named.
  if (arch.vendor == "cpu" && std::ranges::any_of(tolerance.stages, &Stage::flushes)) {
    tolerance.alternatives["--arch with a chip that keeps them"] =
        without_flushing(tolerance.stages);
  }
  return tolerance;
}

}  // namespace kcts
