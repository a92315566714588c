#include "tolerances/variants.hpp"

#include <algorithm>

namespace kcts {
namespace {

/// The observed outputs that `call` defines and that are wrong; none if their shapes do not fit.
std::optional<std::vector<std::string>> wrong_outputs(const Op& op, const Call& call,
                                                      const Architecture& arch) {
  std::vector<std::string> wrong;
  size_t compared = 0;
  for (const Answer& answer : op.reference(call)) {
    const auto got = call.observed.find(answer.name);
    if (got == call.observed.end()) continue;
    if (got->second.shape() != answer.value.shape() ||
        got->second.bytes() != answer.value.bytes()) {
      return std::nullopt;
    }
    ++compared;
    const OutputJudge judge(answer, tolerance_for(op.name, call.attributes, answer, arch), 0);
    if (!judge.judge(got->second).findings.empty()) wrong.push_back(answer.name);
  }
  return compared == call.observed.size() ? std::optional(wrong) : std::nullopt;
}

std::string label(const Attribute& attribute, const std::string& value) {
  const std::vector<std::string> fp8 = names_of(kFp8);
  if (std::count(fp8.begin(), fp8.end(), value) == 0) return attribute.name + "=" + value;
  return fmt::format("{}={} (max {})", attribute.name, value, max_finite(parse_dtype(value)));
}

std::vector<std::pair<Call, std::string>> variants_of(const Op& op, const Call& call) {
  std::vector<std::pair<Call, std::string>> variants;
  for (const Attribute& attribute : op.attributes) {
    const std::string& actual = call.attributes.word(attribute.name);
    for (const std::string& choice : attribute.choices) {
      if (choice == actual) continue;
      Settings settings = call.attributes.all();
      settings[attribute.name] = choice;
      variants.emplace_back(
          Call{call.inputs, Attributes(op.attributes, settings), call.observed},
          fmt::format("{}; this case is {}", label(attribute, choice), label(attribute, actual)));
    }
  }
  Call flipped = call;
  std::string sentence;
  for (auto& [name, tensor] : flipped.inputs) {
    if (!is_fp8(tensor.dtype())) continue;
    sentence = fmt::format("input bytes read as {}, not {}", name_of(other_flavour(tensor.dtype())),
                           name_of(tensor.dtype()));
    tensor = tensor.viewed_as(other_flavour(tensor.dtype()));
  }
  if (!sentence.empty()) variants.emplace_back(flipped, sentence);
  return variants;
}

std::string matching_variant(const Op& op, const Call& call, const Architecture& arch) {
  const auto wrong = wrong_outputs(op, call, arch).value_or(std::vector<std::string>());
  if (wrong.empty()) return {};
  std::string partial;
  for (const auto& [variant, sentence] : variants_of(op, call)) {
    try {
      const auto still_wrong = wrong_outputs(op, variant, arch);
      if (!still_wrong) continue;
      if (still_wrong->empty()) return "matches " + sentence;
      for (const std::string& name : wrong) {
        if (partial.empty() && std::count(still_wrong->begin(), still_wrong->end(), name) == 0) {
          partial = fmt::format("{} matches {}", name, sentence);
        }
      }
    } catch (const InputError&) {
      continue;  // the contract does not allow this variant for these inputs
    }
  }
  return partial;
}

}  // namespace

Verdict judge_observed(const Op& op, const Call& call, const Architecture& arch) {
  Verdict verdict;
  for (const Answer& answer : op.reference(call)) {
    const auto got = call.observed.find(answer.name);
    if (got == call.observed.end()) continue;
    const OutputJudge judge(answer, tolerance_for(op.name, call.attributes, answer, arch), 0);
    verdict.merge(judge.judge(got->second));
  }
  return verdict;
}

void add_matching_variant(const Op& op, const Call& call, const Architecture& arch,
                          Verdict& verdict) {
  const std::string sentence = matching_variant(op, call, arch);
  if (!sentence.empty()) verdict.findings.back().evidence += "\n" + sentence;
}

}  // namespace kcts
