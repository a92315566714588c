#include "tolerances/judge/outputs.hpp"

namespace kcts {

Inspection observed_in(const Call& call) {
  return [&call](const Answer& answer, const Tolerance& tolerance) -> std::optional<Judgement> {
    const auto got = call.observed.find(answer.name);
    if (got == call.observed.end()) return std::nullopt;
    require(
        got->second.shape() == answer.value.shape() && got->second.bytes() == answer.value.bytes(),
        "the output {} has another shape or type than the reference's", answer.name);
    return OutputJudge(answer, tolerance, 0).judge(got->second);
  };
}

std::vector<JudgedOutput> judge_outputs(const Op& op, const Call& call, const Architecture& arch,
                                        const Inspection& inspect) {
  std::vector<JudgedOutput> outputs;
  for (Answer& answer : op.answers({call.inputs, call.attributes, call.observed, &arch})) {
    Tolerance tolerance = tolerance_for(op.name, call.attributes, answer, arch);
    if (std::optional<Judgement> judgement = inspect(answer, tolerance))
      outputs.push_back({std::move(answer), std::move(tolerance), std::move(*judgement)});
  }
  return outputs;
}

Judgement merged(const std::vector<JudgedOutput>& outputs) {
  Judgement all;
  for (const JudgedOutput& output : outputs) all.merge(output.judgement);
  return all;
}

}  // namespace kcts
