#include "tolerances/bounds/tolerance.hpp"

#include "tolerances/bounds/rules.hpp"
#include "tolerances/sums/analysis.hpp"

namespace kcts {
namespace {

std::vector<Stage> stages_for(const std::vector<ToleranceRule::Step>& steps,
                              const Analysis& analysis, DType output, const Architecture& arch) {
  using Unit = ToleranceRule::Unit;
  std::vector<Stage> stages;
  for (const ToleranceRule::Step& step : steps) {
    if (step.unit != Unit::matrix) {
      stages.push_back(
          {std::nullopt, step.unit == Unit::output ? output : DType::f32, step.interval});
      continue;
    }
    const bool promotes = step.interval < kMostElements;
    const Index interval = promotes ? std::min(step.interval, analysis.scale_block) : step.interval;
    if (const std::optional<Stage> stage = matrix_stage(analysis.operands, arch, interval))
      stages.push_back(*stage);
  }
  return stages;
}

}  // namespace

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

std::vector<Stage> without_flushing(std::vector<Stage> stages) {
  for (Stage& stage : stages) stage.flushes = false;
  return stages;
}

bool Tolerance::is_conservative() const {
  return std::any_of(stages.begin(), stages.end(),
                     [](const Stage& stage) { return stage.matrix && !stage.matrix->known; });
}

Tolerance tolerance_for(const std::string& op, const Attributes& attributes, const Answer& answer,
                        const Architecture& arch) {
  const ToleranceRule& rule = tolerance_rule(op);
  Tolerance tolerance{.nan_payloads_matter = rule.nan_payloads_matter, .stages = {}};
  const std::optional<Analysis> analysis = analyse(answer);
  if (!analysis) return tolerance;
  const std::string chosen =
      attributes.all().contains("accumulate") ? attributes.word("accumulate") : "always";
  require(rule.accumulators.contains(chosen), "the tolerance rule of {} lacks accumulate.{}", op,
          chosen);
  for (const auto& [mode, steps] : rule.accumulators) {
    (mode == chosen ? tolerance.stages : tolerance.alternatives["accumulate=" + mode]) =
        stages_for(steps, *analysis, answer.value.dtype(), arch);
  }
  // No CPU flushes operands, so this is the stand-in for an architecture that was not named.
  if (arch.vendor == "cpu" && std::ranges::any_of(tolerance.stages, &Stage::flushes)) {
    tolerance.alternatives["--arch with a chip that keeps them"] =
        without_flushing(tolerance.stages);
  }
  return tolerance;
}

}  // namespace kcts
