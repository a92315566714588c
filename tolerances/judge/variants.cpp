#include "tolerances/judge/variants.hpp"

#include <algorithm>

#include "tolerances/judge/outputs.hpp"
#include "tolerances/models/prediction.hpp"

namespace kcts {
namespace {

bool same_values(const Tensor& one, const Tensor& other, const Answer& answer) {
  for (Index i = 0; i < one.size(); ++i) {
    if (answer.is_unspecified && answer.is_unspecified(i)) continue;
    if (one.value(i) != other.value(i) && !(std::isnan(one.value(i)) && std::isnan(other.value(i))))
      return false;
  }
  return true;
}

/// What the variant's accumulator gives if it takes the terms in their order; or nothing.
std::optional<Tensor> sums_in_order(const Op& op, const Call& variant, const JudgedOutput& output,
                                    const Architecture& arch) {
  const Stage& stage = output.tolerance.stages.front();
  if (stage.matrix) return predict(op.name, variant, arch);
  const std::optional<Analysis> analysis = analyse(output.answer);
  if (!analysis || !analysis->terms) return std::nullopt;
  const DType dtype = output.answer.value.dtype();
  return Tensor(dtype, output.answer.value.shape(),
                [dtype, adder = stage.adder, terms_of = analysis->terms](Index i) {
                  double total = 0;
                  for (const Term& term : terms_of(i)) total = round_to(adder, total + term.value);
                  return encode(dtype, total);
                });
}

/// Whether a pass under `variant` is evidence that the implementation computes the variant.
bool is_explained(const Op& op, const Call& call, const Call& variant, const JudgedOutput& before,
                  const JudgedOutput& after, const Architecture& arch) {
  if (!after.judgement.findings.empty()) return false;
  const Tensor& got = call.observed.at(after.answer.name);
  // A wider tolerance passes many faults, so only the very bits of that accumulator will do.
  if (after.answer.summation && call.attributes.all().contains("accumulate") &&
      variant.attributes.word("accumulate") != call.attributes.word("accumulate")) {
    const std::optional<Tensor> model = sums_in_order(op, variant, after, arch);
    return model && same_values(got, *model, after.answer);
  }
  if (!after.judgement.weakness().empty()) return false;
  // Many bytes are a NaN of some other type, so a wrong element must be more than that.
  const DType dtype = after.answer.value.dtype();
  const bool nan_tells = dtype == before.answer.value.dtype() || is_fnuz(dtype);
  for (Index i = 0; i < got.size(); ++i) {
    if (after.answer.is_unspecified && after.answer.is_unspecified(i)) continue;
    const bool was_right = got.bits(i) == before.answer.value.bits(i) ||
                           (std::isnan(got.value(i)) && std::isnan(before.answer.value.value(i)));
    if (!was_right && (nan_tells || !std::isnan(decode(dtype, got.bits(i))))) return true;
  }
  return false;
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
      // recipes.cpp speaks of these.
      if (choice == actual || choice == "any" || attribute.name == "preset") continue;
      Settings settings = call.attributes.stated();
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

}  // namespace

std::string matching_variant(const Op& op, const Call& call, const Architecture& arch) {
  const auto is_right = [](const JudgedOutput& output) {
    return output.judgement.findings.empty();
  };
  const std::vector<JudgedOutput> before = judge_outputs(op, call, arch, observed_in(call));
  if (std::ranges::all_of(before, is_right)) return {};
  std::string partial;
  for (const auto& [variant, sentence] : variants_of(op, call)) {
    try {
      const std::vector<JudgedOutput> after =
          judge_outputs(op, variant, arch, observed_in(variant));
      if (after.size() != before.size()) continue;
      for (size_t i = 0; i < before.size(); ++i) {
        if (is_right(before[i]) || !is_explained(op, call, variant, before[i], after[i], arch))
          continue;
        if (std::ranges::all_of(after, is_right)) return "matches " + sentence;
        if (partial.empty())
          partial = fmt::format("{} matches {}", before[i].answer.name, sentence);
      }
    } catch (const InputError&) {
      continue;  // it breaks the contract, has other shapes, or has no model of its accumulator
    }
  }
  return partial;
}

}  // namespace kcts
