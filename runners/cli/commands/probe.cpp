#include "runners/cli/commands/commands.hpp"
#include "runners/cli/files/profile_file.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/engine/worker/devices.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct ProbeOptions {
  std::vector<std::string> targets;
  std::vector<std::string> profiles;
  std::string out;

  void declare(OptionList& list) {
    list.texts("--target", targets, "cuda:N, hip:N or emu:ARCH");
    declare_profiles(list, profiles);
    list.text("--out", out, "The TOML profile to write");
  }
};

void print_comparison(const std::string& name, const Properties& measured) {
  const Architectures built_in;
  const bool listed = built_in.all().contains(name);
  const Properties in_table = listed ? properties_of(built_in.find(name)) : Properties();
  std::map<std::string, std::string> table(in_table.begin(), in_table.end());
  size_t differences = 0;
  for (const auto& [key, value] : measured) {
    fmt::print("  {:27} {}\n", key, value);
    const auto entry = table.extract(key);
    if (!listed || (entry && entry.mapped() == value)) continue;
    if (!entry && key.starts_with("accumulator.")) {
      fmt::print("  {:>27} {}\n", "NEW: the table has", "nothing");
      continue;
    }
    ++differences;
    fmt::print("  {:>27} {}\n", "DIFFERS: the table has", entry ? entry.mapped() : "nothing");
  }
  for (const auto& [key, value] : table)
    fmt::print("  {:27} not found; the table has {}\n", key, value);
  if (listed)
    fmt::print("\n{} of {} measured properties differ from the built-in table.\n", differences,
               measured.size());
  if (!listed) fmt::print("\n{} is not in the built-in table.\n", name);
}

ExitStatus probe(const ProbeOptions& options) {
  const Architectures architectures = load_architectures(options.profiles);
  const std::vector<Target> targets =
      options.targets.empty() ? present_gpus() : choose_targets(options.targets, architectures);
  if (targets.empty())
    throw RunError("there is no GPU to probe; --target emu:ARCH probes an emulated one");
  std::optional<ProfileFile> profile;
  if (!options.out.empty()) profile.emplace(options.out, architectures);
  std::set<std::string> recorded;
  std::vector<std::string> departures;
  for (const Target& target : targets) {
    require(target.kind != "cpu", "the probe is for GPUs, real or emulated, not for cpu");
    Worker worker({.arch_files = options.profiles}, target);
    const TargetInfo info = worker.info();
    const std::string where = fmt::format("{}: {}{}", target.label(), info.device,
                                          info.driver == "none" ? "" : ", " + info.driver);
    fmt::print("{}\n", where);
    std::fflush(stdout);
    const message::Probed found = worker.ask(message::Probe{});
    for (const std::string& note : found.notes) fmt::print("  {}\n", note);
    fmt::print("\n");
    print_comparison(info.arch, found.properties);
    for (const std::string& phrase : found.departures)
      departures.push_back(fmt::format("{}: {}", target.label(), phrase));
    if (profile && recorded.insert(info.arch).second)
      profile->record(info.arch, found.vendor, found.properties, where);
  }
  if (profile) {
    profile->save();
    fmt::print("Use it with --profile {}\n", shell_quote(options.out));
  }
  for (const std::string& departure : departures) fmt::print("FAIL  {}\n", departure);
  return departures.empty() ? kConforms : kDoesNotConform;
}

}  // namespace

Command probe_command() { return make_command("probe", "Measure a GPU by experiment", probe); }

}  // namespace kcts
