// `kcts eval` and `kcts check`: the reference and the judge, on a user's own tensors.
#include <algorithm>
#include <filesystem>
#include <set>

#include "runners/commands/commands.hpp"
#include "runners/console.hpp"
#include "runners/safetensors.hpp"
#include "support/text.hpp"
#include "tolerances/variants.hpp"

namespace kcts {
namespace {

struct Evaluation {
  const Op& op;
  Call call;
  Answers answers;
};

Evaluation evaluate(const Options& options) {
  const Op& op = find_op(options.subject);
  Settings settings = parse_settings(options.settings);
  Call call;
  for (const std::string& name : op.inline_inputs) {
    auto given = settings.extract(name);
    if (!given) continue;
    std::replace(given.mapped().begin(), given.mapped().end(), ',', '/');
    call.inputs.emplace(name, Tensor::of_integers(DType::i64, parse_list(given.mapped(), name)));
  }
  call.attributes = Attributes(op.attributes, settings);
  const TensorFile file = read_safetensors(options.in);
  call.inputs.insert(file.tensors.begin(), file.tensors.end());
  try {
    return {op, call, op.reference(call)};
  } catch (const InputError& error) {
    refuse("{}: {}{}", options.in, error.what(), file.foreign_note());
  }
}

/// The file's tensors for these answers. An optional set may be absent, but only as a whole.
Tensors outputs_in(const TensorFile& file, const Answers& answers) {
  std::set<std::string> present_sets;
  for (const Answer& answer : answers) {
    if (file.tensors.contains(answer.name) || file.foreign.contains(answer.name))
      present_sets.insert(answer.optional_set);
  }
  Tensors outputs;
  for (const Answer& answer : answers) {
    if (!answer.optional_set.empty() && !present_sets.empty() &&
        !present_sets.contains(answer.optional_set))
      continue;
    outputs.emplace(answer.name,
                    operand(file.tensors, "output", answer.name, {answer.value.dtype()}));
    require_shape(outputs.at(answer.name), answer.name, answer.value.shape());
  }
  return outputs;
}

}  // namespace

int eval_command(const Options& options) {
  std::error_code ignored;
  require(!std::filesystem::equivalent(options.in, options.out, ignored),
          "--out is the same file as --in, whose tensors would be lost");
  const Evaluation evaluation = evaluate(options);
  Tensors outputs;
  for (const Answer& answer : evaluation.answers) outputs.emplace(answer.name, answer.value);
  write_safetensors(options.out, outputs,
                    {{"op", evaluation.op.name}, {"attributes", join(options.settings, " ")}});
  for (const auto& [name, tensor] : outputs) {
    fmt::print("{} {} {}\n", name, name_of(tensor.dtype()), to_string(tensor.shape()));
  }
  return kConforms;
}

int check_command(const Options& options) {
  const Architectures architectures = load_architectures(options.arch_files);
  const Architecture arch = options.arch.empty()
                                ? architectures.unlisted("an unknown architecture", "cpu")
                                : architectures.find(options.arch);
  Evaluation evaluation = evaluate(options);
  const TensorFile file = read_safetensors(options.got);
  try {
    evaluation.call.observed = outputs_in(file, evaluation.answers);
  } catch (const InputError& error) {
    refuse("{}: {}{}", options.got, error.what(), file.foreign_note());
  }
  Verdict verdict = judge_observed(evaluation.op, evaluation.call, arch);
  const bool failed = !verdict.findings.empty();
  if (failed) add_matching_variant(evaluation.op, evaluation.call, arch, verdict);
  const bool weak = !failed && verdict.is_weak();

  fmt::print("{}  {} as on {}: {} elements of {} judged\n",
             failed ? "FAIL"
             : weak ? "WEAK"
                    : "PASS",
             evaluation.op.name, arch.name, verdict.judged,
             join(keys_of(evaluation.call.observed), ", "));
  fmt::print("{}", indented(verdict.findings));
  if (weak) fmt::print("  {}\n", kWeakReason);
  if (!failed && verdict.bound_share > 0) {
    fmt::print("  used {:.1f}% of the bound on an element, and {:.1f}% of the limit on a group\n",
               100 * verdict.bound_share, 100 * verdict.aggregate_share);
  }
  if (verdict.conservative) {
    fmt::print("  the bound is conservative: the accumulator is unknown{}\n",
               options.arch.empty() ? " without --arch" : "");
  }
  return failed ? kDoesNotConform : weak ? kNothingTested : kConforms;
}

}  // namespace kcts
