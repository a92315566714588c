#include "runners/cli/commands/commands.hpp"
#include "runners/cli/files/profile_file.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/engine/worker/devices.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

constexpr const char* kTable = "the table";

struct ProbeOptions {
  std::vector<std::string> targets;
  std::vector<std::string> profiles;
  std::string against;
  std::string out;

  void declare(OptionList& list) {
    list.texts("--target", targets, "cuda:N, hip:N or emu:ARCH");
    declare_profiles(list, profiles);
    list.text("--against", against,
              "The architecture that the chip should be; exit 1 if it differs");
    list.text("--out", out, "The TOML profile to write");
  }
};

/// Prints the properties beside those of `design`, which is called `owner`. Gives a phrase for each
/// that differs, or that was not found.
std::vector<std::string> compare(const Properties& measured, const Architecture& design,
                                 const std::string& owner) {
  const Properties designed = properties_of(design);
  std::map<std::string, std::string> unmet(designed.begin(), designed.end());
  std::vector<std::string> phrases;
  for (const auto& [key, value] : measured) {
    fmt::print("  {:27} {}\n", key, value);
    const auto entry = unmet.extract(key);
    if (entry && entry.mapped() == value) continue;
    // An accumulator that is not stated contradicts nothing.
    const bool is_new = !entry && key.starts_with("accumulator.");
    const std::string wanted = entry ? entry.mapped() : "nothing";
    fmt::print("  {:>27} {}\n", fmt::format("{}: {} has", is_new ? "NEW" : "DIFFERS", owner),
               wanted);
    if (!is_new)
      phrases.push_back(fmt::format("{} is {}, where {} has {}", key, value, owner, wanted));
  }
  const size_t differences = phrases.size();
  for (const auto& [key, value] : unmet) {
    fmt::print("  {:27} not found; {} has {}\n", key, owner, value);
    phrases.push_back(fmt::format("{} was not found, where {} has {}", key, owner, value));
  }
  fmt::print("\n{} of {} measured properties differ from {}.\n", differences, measured.size(),
             owner == kTable ? "the built-in table" : owner);
  return phrases;
}

/// The ways in which a chip is not what the built-in table says of its name.
std::vector<std::string> compare_with_table(const std::string& name, const message::Probed& found) {
  const Architectures built_in;
  if (built_in.all().contains(name)) {
    compare(found.properties, built_in.find(name), kTable);
  } else {
    for (const auto& [key, value] : found.properties) fmt::print("  {:27} {}\n", key, value);
    fmt::print("\n{} is not in the built-in table.\n", name);
  }
  return found.departures;
}

std::vector<std::string> compare_with_design(const Architecture& design,
                                             const message::Probed& found) {
  std::vector<std::string> phrases = compare(found.properties, design, design.name);
  if (found.vendor != design.vendor) {
    phrases.push_back(
        fmt::format("vendor is {}, where {} has {}", found.vendor, design.name, design.vendor));
  }
  return phrases;
}

ExitStatus probe(const ProbeOptions& options) {
  const Architectures architectures = load_architectures(options.profiles);
  const Architecture* design =
      options.against.empty() ? nullptr : &architectures.find(options.against);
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
    for (const std::string& phrase : design != nullptr ? compare_with_design(*design, found)
                                                       : compare_with_table(info.arch, found))
      departures.push_back(fmt::format("{}: {}", target.label(), phrase));
    if (profile && recorded.insert(info.arch).second)
      profile->record(info.arch, found.vendor, found.properties, where);
  }
  if (profile) {
    profile->save();
    fmt::print("Use it with --profile {}\n", shell_quote(options.out));
  }
  for (const std::string& departure : departures) fmt::print("FAIL  {}\n", departure);
  if (design != nullptr && departures.empty())
    fmt::print("PASS  all that was measured is as {} has it\n", design->name);
  return departures.empty() ? kConforms : kDoesNotConform;
}

}  // namespace

Command probe_command() { return make_command("probe", "Measure a GPU by experiment", probe); }

}  // namespace kcts
