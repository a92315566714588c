#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "emulator/runtimes/stand_ins.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/commands/exec_results.hpp"
#include "runners/cli/console.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/files/results_folder.hpp"
#include "runners/cli/foreground.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/cli/version.hpp"
#include "runners/results/paths.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

struct ExecOptions {
  std::string target;
  uint64_t seed = 0;
  std::vector<std::string> expect_files;
  std::vector<std::string> profiles;
  std::string out;
  std::vector<std::string> command;

  void declare(OptionList& list) {
    list.text("--target", target, "emu:ARCH").is_required = true;
    declare_seed(list, seed, "Chooses the order of blocks and warps");
    list.texts("--expect", expect_files, "A TOML file of known failures");
    declare_profiles(list, profiles);
    list.text("--out", out, "A folder for results and reports").on_refusal =
        withdraw_verdict_of_refused;
    Option& words = list.texts("command", command, "After --: a program and its arguments");
    words.is_free_text = words.takes_rest = true;
  }

  /// Runs it again, and writes no results.
  [[nodiscard]] std::string line() const {
    std::string text = "kcts exec --target " + shell_quote(target);
    if (seed != 0) text += fmt::format(" --seed {}", seed);
    for (const std::string& file : profiles) text += " --profile " + path_argument(file);
    text += " --";
    for (const std::string& word : command) text += " " + path_argument(word);
    return text;
  }
};

/// A file for the processes to tell of what happens, which is removed afterwards.
class Journal {
 public:
  Journal() : path(fs::absolute(fs::temp_directory_path() / "kcts-exec-XXXXXX")) {
    const int file = mkstemp(path.data());
    if (file < 0) throw RunError(fmt::format("cannot make {}: {}", path, std::strerror(errno)));
    close(file);
  }
  ~Journal() { unlink(path.c_str()); }
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  std::string path;
};

Architecture chosen_chip(const std::string& name, const Architectures& architectures) {
  const Target target = Target::parse(name, architectures);
  require(target.is_emulated(), "exec needs a target such as emu:sm_90, not {}", target.text());
  const Architecture& arch = architectures.find(target.arch);
  if (emu::stand_in_folder().empty()) throw RunError("the stand-ins of this kcts are missing");
  if (!emu::has_stand_ins(arch))
    throw RunError(
        "this kcts has no stand-ins for CUDA; build it where CUDA's toolkit is installed");
  return arch;
}

void set_files(const char* variable, const std::vector<std::string>& files) {
  std::string lines;
  for (const std::string& file : files) lines += fs::absolute(file).string() + "\n";
  setenv(variable, lines.c_str(), 1);
}

void set_environment(const ExecOptions& options, const Architecture& arch, const RunHeader& header,
                     const Journal& journal) {
  for (const auto& [variable, value] : emu::stand_in_environment(arch))
    setenv(variable.c_str(), value.c_str(), 1);
  setenv(emu::kExecTarget, header.targets[0].target.c_str(), 1);
  setenv(emu::kExecSeed, std::to_string(options.seed).c_str(), 1);
  setenv(emu::kExecProgram, header.implementation.c_str(), 1);
  setenv(emu::kExecJournal, journal.path.c_str(), 1);
  set_files(emu::kExecProfiles, options.profiles);
  set_files(emu::kExecExpectations, options.expect_files);
}

ExitStatus exec(const ExecOptions& options) {
  RunHeader header{.build = kBuild,
                   .implementation = implementation_name(
                       options.command.empty() ? "unknown" : options.command[0]),
                   .tier = "",
                   .seed = options.seed,
                   .commit = kCommit,
                   .date = date_now(),
                   .command = options.line()};
  std::optional<ResultsFolder> results;
  if (!options.out.empty()) {
    require_inputs_kept({options.expect_files, options.profiles}, run_files(options.out));
    results.emplace(options.out, header);
  }
  require(!options.command.empty(),
          "exec needs a command, as in: kcts exec --target {} -- ./program", options.target);
  const Architectures architectures = load_architectures(options.profiles);
  const Architecture arch = chosen_chip(options.target, architectures);
  header.targets = {{.target = "emu:" + arch.name,
                     .device = "CPU emulator acting as " + arch.name,
                     .driver = "none",
                     .arch = arch.name,
                     .emulated = true,
                     .departures = architectures.departures(arch.name)}};
  emu::Waivers waivers;
  for (const std::string& file : options.expect_files)
    waivers.add_file(file, header.implementation, architectures);

  const Journal journal;
  set_environment(options, arch, header, journal);
  if (results) results->set_aside();
  const CommandEnd end = run_in_foreground(options.command);
  const ExecOutcome outcome = judge_exec(header, arch.vendor == "amd" ? "amdgpu" : "ptx",
                                         emu::read_journal(journal.path), waivers, end);
  for (const std::string& line : outcome.remarks) print_error(line.c_str());
  if (results) results->write(outcome.run);
  return static_cast<ExitStatus>(outcome.status);
}

}  // namespace

Command exec_command() {
  return make_command("exec", "Run a CUDA or HIP program with the emulator as its GPU", exec);
}

}  // namespace kcts
