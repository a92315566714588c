#include "runners/engine/judgement.hpp"

#include "runners/results/verdict.hpp"
#include "tolerances/judge/recipes.hpp"
#include "tolerances/judge/variants.hpp"

namespace kcts {

void judge_call(const Op& op, const Call& call, const Architecture& arch,
                const JudgeOptions& options, Result& result) {
  Judgement judgement = merged(judge_outputs(op, call, arch, options.inspect));
  judgement.merge(options.of_inputs);
  if (options.explain && !judgement.findings.empty()) {
    for (const auto hint : {matching_variant, recipes_that_pass}) {
      const std::string sentence = hint(op, call, arch);
      if (!sentence.empty()) judgement.findings.back().evidence += "\n" + sentence;
    }
  }
  result.findings.insert(result.findings.end(), judgement.findings.begin(),
                         judgement.findings.end());
  result.map = judgement.map;
  result.judged = judgement.judged;
  result.conservative = judgement.conservative;
  result.bound_share = judgement.bound_share;
  result.aggregate_share = judgement.aggregate_share;
  settle(result);
  if (result.status != Status::pass) return;
  result.reason = judgement.weakness();
  if (!result.reason.empty()) result.status = Status::weak;
}

}  // namespace kcts
