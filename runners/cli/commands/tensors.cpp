// `kcts eval` and `kcts check`: the reference and the judge, on a user's own files.
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "runners/cli/commands/commands.hpp"
#include "runners/engine/target.hpp"
#include "runners/engine/tensors/draft_file.hpp"
#include "runners/engine/tensors/evaluation.hpp"

namespace kcts {
namespace {

std::atomic<bool> is_working = false;

[[noreturn]] void give_up(const char* cause) {
  static std::atomic_flag given_up;
  while (given_up.test_and_set()) pause();
  DraftFile::discard();
  print_error(cause);
  std::_Exit(kNothingTested);
}

/// When memory runs out, OpenMP ends the process in two ways that no caller can catch. An exception
/// that leaves one of its loops aborts, and a thread that cannot start exits with a failure's
/// status.
int within_memory(int (*command)(const Options&), const Options& options) {
  static const std::terminate_handler usual = std::set_terminate([] {
    try {
      if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
    } catch (const std::bad_alloc&) {
      give_up(kNoMemory);
    } catch (const std::system_error& error) {
      give_up(error.what());
    } catch (...) {
      usual();
    }
    usual();
  });
  std::atexit([] {
    if (is_working) give_up("out of memory, or of threads: OMP_NUM_THREADS sets how many it takes");
  });
  is_working = true;
  const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> done(
      &is_working, [](std::atomic<bool>* flag) { *flag = false; });
  return naming_lack_of_memory([&] { return command(options); });
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

int eval(const Options& options) {
  find_op(options.subject);  // a wrong name is refused before any file is read
  const Evaluation evaluation(options.subject, parse_settings(options.settings),
                              read_safetensors(options.in));
  Tensors outputs;
  for (const Answer& answer : evaluation.answers()) outputs.emplace(answer.name, answer.value);
  const Architectures architectures = load_architectures(options.arch_files);
  if (!options.arch.empty()) outputs = evaluation.predicted(architectures.find(options.arch));
  write_safetensors(options.out, outputs, evaluation.settings().metadata());
  for (const auto& [name, tensor] : outputs) {
    fmt::print("{} {} {}\n", name, name_of(tensor.dtype()), to_string(tensor.shape()));
  }
  fmt::print("{}", evaluation.settings().notes());
  return kConforms;
}

int check(const Options& options) {
  find_op(options.subject);
  const Architectures architectures = load_architectures(options.arch_files);
  const TensorFile inputs = read_safetensors(options.in);
  std::optional<TensorFile> apart;
  if (!is_same_file(options.in, options.got)) apart = read_safetensors(options.got);
  const Evaluation evaluation(options.subject, parse_settings(options.settings), inputs,
                              apart ? &*apart : &inputs);
  const Verdict judgement = evaluation.judge(architectures, options.arch);
  fmt::print("{}", judgement.text);
  std::fflush(stdout);  // a model takes longer than the judge
  fmt::print("{}", evaluation.model_note(architectures, options.arch));
  return judgement.status;
}

}  // namespace

int eval_command(const Options& options) { return within_memory(eval, options); }
int check_command(const Options& options) { return within_memory(check, options); }

}  // namespace kcts
