#include <nlohmann/json.hpp>

#include "runners/cli/commands/profile_file.hpp"
#include "runners/cli/commands/setup.hpp"

namespace kcts {
namespace {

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

}  // namespace

int probe_command(const Options& options) {
  const Architectures architectures = load_architectures(options.arch_files);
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
    Worker worker(worker_setup(options), target);
    const TargetInfo info = worker.info();
    const std::string where = fmt::format("{}: {}{}", target.label(), info.device,
                                          info.driver == "none" ? "" : ", " + info.driver);
    fmt::print("{}\n", where);
    std::fflush(stdout);
    const nlohmann::ordered_json reply = worker.ask({{"probe", true}});
    for (const std::string note : reply["notes"]) fmt::print("  {}\n", note);
    fmt::print("\n");
    const auto measured = reply["properties"].get<Properties>();
    print_comparison(info.arch, measured);
    for (const std::string phrase : reply["departures"])
      departures.push_back(fmt::format("{}: {}", target.label(), phrase));
    if (profile && recorded.insert(info.arch).second)
      profile->record(info.arch, reply["vendor"], measured, where);
  }
  if (profile) {
    profile->save();
    fmt::print("Use it with --profile {}\n", shell_quote(options.out));
  }
  for (const std::string& departure : departures) fmt::print("FAIL  {}\n", departure);
  return departures.empty() ? kConforms : kDoesNotConform;
}

}  // namespace kcts
