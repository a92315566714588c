#include "runners/reports/run.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace kcts {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

RunHeader header_from(const Json& json) {
  require(json.value("format", "") == "kcts-results", "this is not a results file of kcts");
  require(json.at("version") == kFormatVersion, "this release reads only version {} of results",
          kFormatVersion);
  RunHeader header{json.at("build"), json.at("impl"), json.at("tier"),
                   json.at("shard"), json.at("seed"), {}};
  for (const Json& t : json.at("targets")) {
    header.targets.push_back(
        {t.at("target"), t.at("device"), t.at("driver"), t.at("arch"), t.at("emulated")});
  }
  header.plan = json.value("plan", "");
  if (json.contains("planned")) header.planned = json["planned"].get<int64_t>();
  const bool builtin = header.implementation == "builtin";
  header.replay_options =
      json.value("replay_options", builtin ? "" : " --impl " + shell_quote(header.implementation));
  header.stale = json.value("stale", header.stale);
  return header;
}

Record record_from(const Json& json, const Run& run) {
  require(!json.contains("format"), "a second header: join shards with `kcts merge`");
  Record record{Case::parse(json.at("case").get<std::string>()).text(),
                run.header.target(json.at("target")).target,
                json.value("index", std::ssize(run.records)), json.get<Result>()};
  // It goes into commands that people paste.
  if (!record.result.shrunk.empty())
    record.result.shrunk = Case::parse(record.result.shrunk).text();
  require(!is_failure(record.result.status) || !record.result.findings.empty(),
          "a failure has no findings");
  return record;
}

}  // namespace

const RunTarget& RunHeader::target(const std::string& name) const {
  for (const RunTarget& known : targets) {
    if (known.target == name) return known;
  }
  refuse("the header has no target '{}'", excerpt(name));
}

std::string RunHeader::difference(const RunHeader& other) const {
  const auto facts = [](const RunHeader& h) {
    std::vector<std::string> targets;
    for (const RunTarget& t : h.targets)
      targets.push_back(fmt::format("{} ({}, driver {})", t.target, t.arch, t.driver));
    return std::vector<std::pair<const char*, std::string>>{
        {"build", h.build},
        {"implementation", h.implementation},
        {"tier", h.tier},
        {"seed", std::to_string(h.seed)},
        {"targets", join(targets, ", ")},
        {"digest of the cases, expectations and profiles", h.plan}};
  };
  const auto ours = facts(*this);
  const auto theirs = facts(other);
  for (size_t i = 0; i < ours.size(); ++i) {
    if (ours[i] != theirs[i])
      return fmt::format("{} '{}', not '{}'", ours[i].first, excerpt(ours[i].second),
                         excerpt(theirs[i].second));
  }
  return {};
}

void to_json(Json& json, const RunHeader& header) {
  Json targets = Json::array();
  for (const RunTarget& t : header.targets) {
    targets.push_back({{"target", t.target},
                       {"device", t.device},
                       {"driver", t.driver},
                       {"arch", t.arch},
                       {"emulated", t.emulated}});
  }
  json = {{"format", "kcts-results"}, {"version", kFormatVersion},
          {"build", header.build},    {"impl", header.implementation},
          {"tier", header.tier},      {"seed", header.seed},
          {"shard", header.shard},    {"targets", targets},
          {"plan", header.plan},      {"replay_options", header.replay_options}};
  if (header.planned) json["planned"] = *header.planned;
  if (!header.stale.empty()) json["stale"] = header.stale;
}

void to_json(Json& json, const Record& record) {
  json = {{"case", record.case_text},
          {"op", record.op()},
          {"target", record.target},
          {"index", record.index}};
  to_json(json, record.result);
}

bool holds_results(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored))
    return std::filesystem::is_directory(path, ignored);
  std::string start(64, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  const size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return first != std::string::npos && start[first] == '{';
}

Run read_run(const std::string& path) {
  std::error_code ignored;
  Run run;
  run.path = std::filesystem::is_directory(path, ignored)
                 ? (std::filesystem::path(path) / "results.jsonl").string()
                 : path;
  std::ifstream file(run.path, std::ios::binary);
  require(file.is_open(), "cannot read {}: {}", run.path, std::strerror(errno));
  const auto line = std::make_unique_for_overwrite<char[]>(kLongestText);
  bool has_header = false;
  for (size_t number = 1; file.getline(line.get(), kLongestText); ++number) {
    const std::string_view text(line.get(), file.gcount() - (file.eof() ? 0 : 1));
    try {
      if (trim(text).empty() || (has_header && file.eof() && !Json::accept(text))) continue;
      require(text.find('\0') == std::string_view::npos, "it is not UTF-8 text; save it as UTF-8");
      const Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
        require(depth < 8, "the line is nested too deeply");
        return true;
      });
      if (has_header) run.records.push_back(record_from(json, run));
      if (!std::exchange(has_header, true)) run.header = header_from(json);
    } catch (const Json::exception&) {
      refuse("{}:{}: the line is cut off or damaged", run.path, number);
    } catch (const InputError& error) {
      refuse("{}:{}: {}", run.path, number, error.what());
    }
  }
  require(file.eof(), "{}: a line is past the limit of 64 MiB", run.path);
  require(has_header, "{} is empty", run.path);
  return run;
}

}  // namespace kcts
