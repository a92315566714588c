#include "runners/engine/tensors/evaluation.hpp"

#include "runners/engine/judgement.hpp"
#include "runners/engine/tensors/operands.hpp"
#include "runners/results/verdict.hpp"
#include "support/text.hpp"
#include "tolerances/judge/recipes.hpp"
#include "tolerances/models/prediction.hpp"

namespace kcts {
namespace {

/// Puts the file's path before the message of a refusal.
template <class Work>
void reading(const TensorFile& file, Work work) {
  try {
    work();
  } catch (const InputError& error) {
    if (file.path.empty()) throw;
    refuse("{}: {}", file.path, error.what());
  }
}

std::string named_or_profiled(const Architectures& architectures, const std::string& arch) {
  return arch.empty() ? architectures.only_profiled() : architectures.find_or_unlisted(arch).name;
}

}  // namespace

std::string fp8_flavour(const Tensors& inputs) {
  for (const auto& [name, tensor] : inputs) {
    if (is_fp8(tensor.dtype())) return is_fnuz(tensor.dtype()) ? "fnuz" : "ocp";
  }
  return "none";
}

int naming_lack_of_memory(const std::function<int()>& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw RunError(kNoMemory);
  }
}

Evaluation::Evaluation(const std::string& op, const Settings& words, const TensorFile& inputs,
                       const TensorFile* outputs)
    : op_(find_op(op)), settings_(op_, words) {
  reading(inputs, [&] { settings_.add_metadata(inputs, true); });
  if (outputs != nullptr) {
    reading(*outputs, [&] {
      settings_.add_metadata(*outputs, false);
      settings_.add_output_types(outputs->tensors);
    });
  }
  call_ = {inputs.tensors, settings_.attributes(outputs != nullptr)};
  reading(inputs, [&] {
    settings_.add_inline_inputs(call_.inputs);
    answers_ = fit_inputs(op_, call_);
  });
  if (outputs == nullptr) return;
  reading(*outputs, [&] {
    call_.observed = fit_outputs(outputs->tensors, answers_, call_, inputs.tensors,
                                 settings_.metadata().at("attributes"));
  });
}

Tensors Evaluation::predicted(const Architecture& arch) const {
  return {{"out", predict(op_.name, call_, arch)}};
}

std::string Evaluation::model_note(const Architectures& architectures,
                                   const std::string& arch) const {
  const std::string named = named_or_profiled(architectures, arch);
  std::vector<Architecture> candidates;
  for (const auto& [name, entry] : architectures.all()) {
    if (name == named || (named.empty() && entry.vendor != "cpu")) candidates.push_back(entry);
  }
  const std::string sentence = matching_model(op_.name, call_, candidates);
  return sentence.empty() ? "" : "  " + sentence + "\n";
}

Verdict Evaluation::judge(const Architectures& architectures, const std::string& arch) const {
  const std::string named = named_or_profiled(architectures, arch);
  const Architecture where = named.empty() ? architectures.unnamed(fp8_flavour(call_.inputs))
                                           : architectures.find_or_unlisted(named);
  const auto result_of = [&](const Call& call) {
    Result result;
    judge_call(op_, call, where, {.inspect = observed_in(call), .explain = true}, result);
    return result;
  };
  Result result = result_of(call_);
  const bool names_recipe = result.status == Status::pass;
  if (result.status == Status::empty) {
    // No group is finite. The op's own recipe defines those, though `any` does not.
    const Result exact = result_of({call_.inputs, settings_.attributes(), call_.observed});
    if (exact.status == Status::pass) result = exact;
  }
  Counts counts;
  counts.add(result);

  std::string text =
      fmt::format("{}  {} as on {}: {} elements of {} judged\n{}", heading_of(result.status),
                  op_.name, where.name, result.judged, excerpt(join(keys_of(call_.observed), ", ")),
                  indented(result.findings));
  if (!result.reason.empty()) text += fmt::format("  {}\n", result.reason);
  const std::string recipes = names_recipe ? recipes_that_match(op_, call_, where) : "";
  if (!recipes.empty()) text += fmt::format("  {}\n", recipes);
  text += settings_.notes();
  for (const std::string& departure : architectures.departures(named))
    text += fmt::format("  by the profile, {}\n", departure);
  if (result.findings.empty() && result.bound_share > 0) {
    text += fmt::format(
        "  used {:.1f}% of the bound on an element, and {:.1f}% of a statistical limit\n",
        100 * result.bound_share, 100 * result.aggregate_share);
  }
  if (result.conservative) {
    text += fmt::format("  the bound is conservative: the accumulator is unknown{}\n",
                        named.empty() ? ", as no architecture was named" : "");
  }
  return {conclude(counts).status, text};
}

}  // namespace kcts
