#include "runners/results/run.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runners/results/paths.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

using Facts = std::vector<std::pair<const char*, std::string>>;

Facts subject_of(const RunHeader& header) {
  return {{"build", header.build},
          {"implementation", header.implementation},
          {"digest of the implementation's code", header.code},
          {"--without", join(header.without, " ")},
          {"tier", header.tier},
          {"seed", std::to_string(header.seed)}};
}

Facts kernels_of(const Software& software) {
  return {{"device compiler", software.compiler},
          {"device compiler's flags", software.flags},
          {"digest of the files of --kernels", software.kernels}};
}

constexpr std::array<std::pair<const char*, std::string Software::*>, 5> kSoftwareKeys = {
    {{"compiler", &Software::compiler},
     {"flags", &Software::flags},
     {"kernels", &Software::kernels},
     {"kernel_driver", &Software::kernel_driver},
     {"firmware", &Software::firmware}}};

/// Both are lists, with `; ` between their items.
void add_versions(std::string& ours, const std::string& theirs) {
  for (const std::string& item : split(theirs, ';')) {
    const std::string version(trim(item));
    if (version.empty() || ("; " + ours + ";").find(" " + version + ";") != std::string::npos)
      continue;
    ours += (ours.empty() ? "" : "; ") + version;
  }
}

Facts plan_of(const RunHeader& header) {
  std::vector<std::string> targets;
  for (const RunTarget& t : header.targets)
    targets.push_back(fmt::format("{} ({}, driver {})", t.target, t.arch, t.driver));
  return {{"targets", join(targets, ", ")},
          {"digest of the cases, --repeat, expectations and profiles", header.plan}};
}

std::string first_difference(const Facts& ours, const Facts& theirs) {
  const auto [our, their] = std::ranges::mismatch(ours, theirs, {}, &Facts::value_type::second,
                                                  &Facts::value_type::second);
  if (our == ours.end()) return {};
  return fmt::format("{} '{}', not '{}'", our->first, excerpt(our->second), excerpt(their->second));
}

}  // namespace

const RunTarget& RunHeader::target(const std::string& name) const {
  for (const RunTarget& known : targets) {
    if (known.target == name) return known;
  }
  refuse("the header has no target '{}'", excerpt(name));
}

std::string RunHeader::other_subject(const RunHeader& other) const {
  std::string found = first_difference(subject_of(*this), subject_of(other));
  for (const RunTarget& ours : targets) {
    const auto theirs = std::ranges::find(other.targets, ours.target, &RunTarget::target);
    if (found.empty() && theirs != other.targets.end())
      found = first_difference(kernels_of(ours.software), kernels_of(theirs->software));
  }
  return found;
}

void RunHeader::add_history(const RunHeader& other) {
  if (date.empty() || (!other.date.empty() && other.date < date)) date = other.date;
  add_versions(commit, other.commit);
  for (RunTarget& ours : targets) {
    const auto theirs = std::ranges::find(other.targets, ours.target, &RunTarget::target);
    if (theirs == other.targets.end()) continue;
    add_versions(ours.software.kernel_driver, theirs->software.kernel_driver);
    add_versions(ours.software.firmware, theirs->software.firmware);
  }
}

std::string RunHeader::difference(const RunHeader& other) const {
  const std::string subject = other_subject(other);
  return subject.empty() ? first_difference(plan_of(*this), plan_of(other)) : subject;
}

void add_software(Json& json, const Software& software) {
  for (const auto& [key, member] : kSoftwareKeys) {
    if (!(software.*member).empty()) json[key] = software.*member;
  }
}

void to_json(Json& json, const RunHeader& header) {
  Json targets = Json::array();
  for (const RunTarget& t : header.targets) {
    targets.push_back({{"target", t.target},
                       {"device", t.device},
                       {"driver", t.driver},
                       {"arch", t.arch},
                       {"emulated", t.emulated}});
    if (!t.not_offered.empty()) targets.back()["not_offered"] = t.not_offered;
    if (!t.values_not_offered.empty()) targets.back()["values_not_offered"] = t.values_not_offered;
    if (!t.departures.empty()) targets.back()["departures"] = t.departures;
    add_software(targets.back(), t.software);
  }
  json = {{"format", "kcts-results"}, {"version", kFormatVersion},
          {"build", header.build},    {"impl", header.implementation},
          {"tier", header.tier},      {"seed", header.seed},
          {"shard", header.shard},    {"targets", targets},
          {"plan", header.plan},      {"replay_options", header.replay_options}};
  if (!header.commit.empty()) json["commit"] = header.commit;
  if (!header.date.empty()) json["date"] = header.date;
  if (!header.without.empty()) json["without"] = header.without;
  if (header.planned) json["planned"] = *header.planned;
  if (!header.stale.empty()) json["stale"] = header.stale;
  if (!header.code.empty()) json["code"] = header.code;
  if (header.unwitnessed > 0) json["unwitnessed"] = header.unwitnessed;
  if (!header.ops.empty()) json["ops"] = header.ops;
  if (!header.known_ops.empty()) json["known_ops"] = header.known_ops;
  if (!header.left_out.empty()) json["left_out"] = header.left_out;
  if (header.must_run > 0) json["must_run"] = header.must_run;
  if (header.spread) json["spread"] = true;
  if (header.parts > 0) json["parts"] = header.parts;
  if (!header.unmet.empty()) json["unmet"] = header.unmet;
  if (!header.tensor_options.empty()) json["tensor_options"] = header.tensor_options;
  if (!header.command.empty()) json["command"] = header.command;
}

void from_json(const Json& json, RunHeader& header) {
  require(json.value("format", "") == "kcts-results", "this is not a results file of kcts");
  require(json.at("version") == kFormatVersion, "this release reads only version {} of results",
          kFormatVersion);
  require(json.contains("plan"),
          "the header has no plan, so these results are from before release 0.1.0; run them again");
  header = {json.at("build"), implementation_name(json.at("impl")), json.at("tier"),
            json.at("shard"), json.at("seed")};
  const std::vector<std::string> none;
  for (const Json& t : json.at("targets")) {
    header.targets.push_back({t.at("target"), t.at("device"), t.at("driver"), t.at("arch"),
                              t.at("emulated"), t.value("not_offered", none),
                              t.value("departures", none)});
    for (const auto& [key, member] : kSoftwareKeys)
      header.targets.back().software.*member = t.value(key, "");
    header.targets.back().values_not_offered = t.value("values_not_offered", none);
  }
  header.commit = json.value("commit", "");
  header.date = json.value("date", "");
  header.without = json.value("without", none);
  header.code = json.value("code", "");
  header.plan = json.at("plan");
  if (json.contains("planned")) header.planned = json["planned"].get<int64_t>();
  header.replay_options = without_home(json.at("replay_options"));
  for (const std::string& entry : json.value("stale", none))
    header.stale.push_back(without_home(entry));
  header.unwitnessed = json.value("unwitnessed", header.unwitnessed);
  header.ops = json.value("ops", none);
  header.known_ops = json.value("known_ops", none);
  header.left_out = json.value("left_out", none);
  header.must_run = json.value("must_run", 0.0);
  header.spread = json.value("spread", false);
  header.parts = json.value("parts", header.parts);
  header.unmet = json.value("unmet", none);
  header.tensor_options = json.value("tensor_options", "");
  header.command = json.value("command", "");
}

void to_json(Json& json, const Record& record) {
  json = {{"case", record.case_text},
          {"op", record.op()},
          {"target", record.target},
          {"index", record.index}};
  if (record.asked) json["asked"] = true;
  to_json(json, record.result);
}

void from_json(const Json& json, Record& record) {
  record = {json.at("case"), json.at("target"), json.at("index"), json.get<Result>(),
            json.value("asked", false)};
}

}  // namespace kcts
