// `kcts eval` and `kcts check`: the reference and the judge, on a user's own files.
#include <filesystem>

#include "runners/cli/commands/commands.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/engine/tensors/draft_file.hpp"
#include "runners/engine/tensors/evaluation.hpp"
#include "runners/engine/tensors/operand_names.hpp"
#include "runners/engine/tensors/tensor_case.hpp"

namespace kcts {
namespace {

/// An op, and its inputs.
struct CallOptions {
  const Op* op = nullptr;
  std::vector<std::string> attributes;
  std::string in;
  std::vector<std::string> names;

  void declare(OptionList& list) {
    const auto read_op = [this](const std::string& name) { op = &find_op(name); };
    list.add("op", "TEXT", read_op, "See `kcts list ops`").is_required = true;
    list.texts("attributes", attributes, "key=value");
    const auto read_in = [this](const std::string& path) { in = inputs_path(path); };
    list.add("--in", "TEXT", read_in, "A safetensors file of inputs, or a dump").is_required = true;
    list.texts("--tensor", names, "OPERAND=NAME, for a tensor that has another name in its file");
  }

  [[nodiscard]] TensorFile read(const std::string& path, bool has_inputs, bool has_outputs) const {
    return with_operand_names(read_safetensors(path), *op, names, has_inputs, has_outputs);
  }
};

struct EvalOptions {
  CallOptions call;
  std::string out;
  std::string arch;
  std::vector<std::string> profiles;

  void declare(OptionList& list) {
    call.declare(list);
    list.text("--out", out, "The safetensors file to write").is_required = true;
    list.text("--arch", arch,
              "Predict the bits of this architecture's matrix unit, in place of the exact answer");
    declare_profiles(list, profiles);
  }
};

struct CheckOptions {
  CallOptions call;
  std::string got;
  std::string arch;
  std::vector<std::string> profiles;

  void declare(OptionList& list) {
    call.declare(list);
    list.text("--got", got, "A safetensors file of outputs").is_required = true;
    list.text("--arch", arch, "Where they were computed; without it, bounds are conservative");
    declare_profiles(list, profiles);
  }
};

/// When a thread cannot start, OpenMP calls exit(1), which would say that the tensors are wrong.
class OpenMpExit {
 public:
  OpenMpExit() {
    is_watched = true;
    std::atexit([] {
      if (!is_watched) return;
      DraftFile::discard();
      print_error("out of memory, or of threads: OMP_NUM_THREADS sets how many it takes");
      std::_Exit(kNothingTested);
    });
  }
  ~OpenMpExit() { is_watched = false; }
  OpenMpExit(const OpenMpExit&) = delete;
  OpenMpExit& operator=(const OpenMpExit&) = delete;

 private:
  static inline bool is_watched = false;
};

Command within_memory(Command command) {
  command.run = [run = command.run] {
    const OpenMpExit watch;
    return static_cast<ExitStatus>(naming_lack_of_memory(run));
  };
  return command;
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

ExitStatus eval(const EvalOptions& options) {
  require_inputs_kept({{options.call.in}, options.profiles}, {options.out});
  const Evaluation evaluation(options.call.op->name, parse_settings(options.call.attributes),
                              options.call.read(options.call.in, true, false));
  Tensors outputs;
  for (const Answer& answer : evaluation.answers()) outputs.emplace(answer.name, answer.value);
  const Architectures architectures = load_architectures(options.profiles);
  if (!options.arch.empty()) outputs = evaluation.predicted(architectures.find(options.arch));
  write_safetensors(options.out, outputs, evaluation.settings().metadata());
  for (const auto& [name, tensor] : outputs) {
    fmt::print("{} {} {}\n", name, name_of(tensor.dtype()), to_string(tensor.shape()));
  }
  fmt::print("{}", evaluation.settings().notes());
  return kConforms;
}

ExitStatus check(const CheckOptions& options) {
  const Architectures architectures = load_architectures(options.profiles);
  const bool is_one_file = is_same_file(options.call.in, options.got);
  const TensorFile inputs = options.call.read(options.call.in, true, is_one_file);
  std::optional<TensorFile> apart;
  if (!is_one_file) apart = options.call.read(options.got, false, true);
  const Evaluation evaluation(options.call.op->name, parse_settings(options.call.attributes),
                              inputs, apart ? &*apart : &inputs);
  const Verdict judgement = evaluation.judge(architectures, options.arch);
  fmt::print("{}", judgement.text);
  std::fflush(stdout);  // a model takes longer than the judge
  fmt::print("{}", evaluation.model_note(architectures, options.arch));
  return judgement.status;
}

}  // namespace

Command eval_command() {
  return within_memory(make_command("eval", "Write the reference's answer for your tensors", eval));
}

Command check_command() {
  return within_memory(make_command("check", "Judge outputs that were computed elsewhere", check));
}

}  // namespace kcts
