#include "runners/evaluation.hpp"

#include <algorithm>
#include <set>

#include "runners/verdict.hpp"
#include "support/text.hpp"
#include "tolerances/prediction.hpp"
#include "tolerances/variants.hpp"

namespace kcts {

Evaluation::Evaluation(const std::string& op, Settings settings) : op_(find_op(op)) {
  for (const std::string& name : op_.inline_inputs) {
    auto given = settings.extract(name);
    if (!given) continue;
    std::replace(given.mapped().begin(), given.mapped().end(), ',', '/');
    call_.inputs.emplace(name, Tensor::of_integers(DType::i64, parse_list(given.mapped(), name)));
  }
  call_.attributes = Attributes(op_.attributes, settings);
}

void Evaluation::set_inputs(const Tensors& inputs) {
  call_.inputs.insert(inputs.begin(), inputs.end());
  answers_ = op_.reference(call_);
}

void Evaluation::set_outputs(const Tensors& outputs) {
  // An optional set may be absent, but only as a whole.
  std::set<std::string> present_sets;
  for (const Answer& answer : answers_) {
    if (outputs.contains(answer.name)) present_sets.insert(answer.optional_set);
  }
  for (const Answer& answer : answers_) {
    const std::string& set = answer.optional_set;
    if (!set.empty() && !present_sets.empty() && !present_sets.contains(set)) continue;
    const Tensor& output = operand(outputs, "output", answer.name, {answer.value.dtype()});
    require_shape(output, answer.name, answer.value.shape());
    call_.observed.emplace(answer.name, output);
  }
}

Tensors Evaluation::predicted(const Architecture& arch) const {
  return {{"out", predict(op_.name, call_, arch)}};
}

std::string Evaluation::model_note(const Architectures& architectures,
                                   const std::string& arch) const {
  std::vector<Architecture> candidates;
  for (const auto& [name, entry] : architectures.all()) {
    if (name == arch || (arch.empty() && entry.vendor != "cpu")) candidates.push_back(entry);
  }
  const std::string sentence = matching_model(op_.name, call_, candidates);
  return sentence.empty() ? "" : "  " + sentence + "\n";
}

Evaluation::Judgement Evaluation::judge(const Architectures& architectures,
                                        const std::string& arch) const {
  const Architecture where =
      arch.empty() ? architectures.unnamed("none") : architectures.find(arch);
  Verdict verdict = judge_observed(op_, call_, where);
  if (!verdict.findings.empty()) add_matching_variant(op_, call_, where, verdict);
  Result result;
  add_judgement(result, verdict);
  Counts counts;
  counts.add(result);

  std::string text = fmt::format("{}  {} as on {}: {} elements of {} judged\n{}",
                                 heading_of(result.status), op_.name, where.name, verdict.judged,
                                 join(keys_of(call_.observed), ", "), indented(result.findings));
  if (!result.reason.empty()) text += fmt::format("  {}\n", result.reason);
  if (result.findings.empty() && verdict.bound_share > 0) {
    text += fmt::format(
        "  used {:.1f}% of the bound on an element, and {:.1f}% of the limit on a group\n",
        100 * verdict.bound_share, 100 * verdict.aggregate_share);
  }
  if (verdict.conservative) {
    text += fmt::format("  the bound is conservative: the accumulator is unknown{}\n",
                        arch.empty() ? ", as no architecture was named" : "");
  }
  return {conclude(counts).status, text};
}

}  // namespace kcts
