// `kcts eval` and `kcts check`: the reference and the judge, on a user's own files.
#include <filesystem>

#include "runners/commands/commands.hpp"
#include "runners/evaluation.hpp"
#include "runners/safetensors.hpp"
#include "runners/target.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

void read_into(Evaluation& evaluation, void (Evaluation::*set)(const Tensors&),
               const std::string& path) {
  const TensorFile file = read_safetensors(path);
  try {
    (evaluation.*set)(file.tensors);
  } catch (const InputError& error) {
    refuse("{}: {}{}", path, error.what(), file.foreign_note());
  }
  // Or an optional output of the wrong type would go unjudged.
  for (const Answer& answer : evaluation.answers()) {
    require(set == &Evaluation::set_inputs || !file.foreign.contains(answer.name),
            "{}: an output cannot be read{}", path, file.foreign_note());
  }
}

}  // namespace

int eval_command(const Options& options) {
  std::error_code ignored;
  require(!std::filesystem::equivalent(options.in, options.out, ignored),
          "--out is the same file as --in, whose tensors would be lost");
  Evaluation evaluation(options.subject, parse_settings(options.settings));
  read_into(evaluation, &Evaluation::set_inputs, options.in);
  Tensors outputs;
  for (const Answer& answer : evaluation.answers()) outputs.emplace(answer.name, answer.value);
  const Architectures architectures = load_architectures(options.arch_files);
  if (!options.arch.empty()) outputs = evaluation.predicted(architectures.find(options.arch));
  write_safetensors(options.out, outputs,
                    {{"op", options.subject}, {"attributes", join(options.settings, " ")}});
  for (const auto& [name, tensor] : outputs) {
    fmt::print("{} {} {}\n", name, name_of(tensor.dtype()), to_string(tensor.shape()));
  }
  return kConforms;
}

int check_command(const Options& options) {
  const Architectures architectures = load_architectures(options.arch_files);
  Evaluation evaluation(options.subject, parse_settings(options.settings));
  read_into(evaluation, &Evaluation::set_inputs, options.in);
  read_into(evaluation, &Evaluation::set_outputs, options.got);
  const Evaluation::Judgement judgement = evaluation.judge(architectures, options.arch);
  fmt::print("{}", judgement.text);
  std::fflush(stdout);  // a model takes longer than the judge
  fmt::print("{}", evaluation.model_note(architectures, options.arch));
  return judgement.status;
}

}  // namespace kcts
