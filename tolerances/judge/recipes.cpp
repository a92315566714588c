#include "tolerances/judge/recipes.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "tolerances/judge/outputs.hpp"

namespace kcts {
namespace {

const Attribute* attribute_of(const Op& op, const std::string& name) {
  const auto found = std::ranges::find(op.attributes, name, &Attribute::name);
  return found == op.attributes.end() ? nullptr : &*found;
}

/// The attribute that can be `any`. A fused op has no exact recipe, so none is named for it.
const Attribute* formula_of(const Op& op) {
  const Attribute* recipe = attribute_of(op, "recipe");
  if (recipe != nullptr) return recipe->fallback == "any" ? nullptr : recipe;
  const Attribute* preset = attribute_of(op, "preset");
  return preset != nullptr && preset->fallback == "any" ? preset : nullptr;
}

bool passes_with(const Op& op, const Call& call, const Architecture& arch,
                 const Settings& changes) {
  Settings settings = changes;
  settings.insert(call.attributes.stated().begin(), call.attributes.stated().end());
  try {
    const Call variant{call.inputs, Attributes(op.attributes, settings), call.observed};
    bool is_right = true;
    Index judged = 0;
    // Scales come first and are few, so most variants never get to the elements.
    judge_outputs(op, variant, arch, [&](const Answer& answer, const Tolerance& tolerance) {
      const auto judgement = is_right ? observed_in(variant)(answer, tolerance) : std::nullopt;
      is_right &= !judgement || judgement->findings.empty();
      judged += judgement ? judgement->judged : 0;
      return judgement;
    });
    return is_right && judged > 0;
  } catch (const InputError&) {
    return false;
  }
}

/// Each value of `name` but `any` and `default`, with the other of recipe and preset at its
/// default.
std::vector<std::string> exact_matches(const Op& op, const Call& call, const Architecture& arch,
                                       const std::string& name) {
  const Attribute* attribute = attribute_of(op, name);
  if (attribute == nullptr) return {};
  Settings changes;
  for (const char* other : {"recipe", "preset"}) {
    if (const Attribute* known = attribute_of(op, other)) changes[other] = known->fallback;
  }
  std::vector<std::string> values;
  for (const std::string& value : attribute->choices) {
    changes[name] = value;
    if (value != "any" && value != "default" && passes_with(op, call, arch, changes))
      values.push_back(fmt::format("{}={}", name, value));
  }
  return values;
}

}  // namespace

std::string recipes_that_pass(const Op& op, const Call& call, const Architecture& arch) {
  const Attribute* formula = formula_of(op);
  if (formula == nullptr || call.observed.empty()) return "";
  std::vector<std::string> clauses;
  if (call.attributes.word(formula->name) != "any" &&
      passes_with(op, call, arch, {{formula->name, "any"}})) {
    clauses.push_back(fmt::format("right by another formula: {}=any would pass", formula->name));
  }
  const std::vector<std::string> presets = exact_matches(op, call, arch, "preset");
  if (!presets.empty()) clauses.push_back("matches " + join(presets, ", "));
  return join(clauses, "; ");
}

std::string recipes_that_match(const Op& op, const Call& call, const Architecture& arch) {
  const Attribute* formula = formula_of(op);
  if (formula == nullptr || call.attributes.word(formula->name) != "any") return "";
  std::vector<std::string> matches = exact_matches(op, call, arch, "recipe");
  std::ranges::copy(exact_matches(op, call, arch, "preset"), std::back_inserter(matches));
  return fmt::format(
      "right by {}=any; {}", formula->name,
      matches.empty() ? "no exact recipe gives these bits" : "matches " + join(matches, ", "));
}

}  // namespace kcts
