#include "runners/results/run.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "runners/results/paths.hpp"
#include "runners/results/verdict.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

RunHeader header_from(const Json& json) {
  require(json.value("format", "") == "kcts-results", "this is not a results file of kcts");
  require(json.at("version") == kFormatVersion, "this release reads only version {} of results",
          kFormatVersion);
  const std::string implementation = json.at("impl");
  RunHeader header{json.at("build"), implementation_name(implementation), json.at("tier"),
                   json.at("shard"), json.at("seed")};
  const std::vector<std::string> none;
  for (const Json& t : json.at("targets")) {
    header.targets.push_back({t.at("target"), t.at("device"), t.at("driver"), t.at("arch"),
                              t.at("emulated"), t.value("not_offered", none),
                              t.value("departures", none)});
  }
  header.code = json.value("code", "");
  header.plan = json.value("plan", "");
  if (json.contains("planned")) header.planned = json["planned"].get<int64_t>();
  header.replay_options = without_home(
      json.value("replay_options",
                 implementation == "builtin" ? "" : " --impl " + shell_quote(implementation)));
  for (const std::string& entry : json.value("stale", none))
    header.stale.push_back(without_home(entry));
  header.unwitnessed = json.value("unwitnessed", header.unwitnessed);
  header.ops = json.value("ops", none);
  header.left_out = json.value("left_out", none);
  header.must_run = json.value("must_run", 0.0);
  header.spread = json.value("spread", false);
  header.parts = json.value("parts", header.parts);
  header.unmet = json.value("unmet", none);
  return header;
}

/// A case goes into commands that people paste, even where this build does not know its op.
void require_one_word(const std::string& text) {
  require(shell_quote(text) == text && std::ranges::count(text, ':') == 2 && text[0] != '-',
          "'{}' is not a case", excerpt(text));
}

/// Refuses a file that has more results than its run had cases.
class Roll {
 public:
  void call(const Record& record, const RunHeader& header) {
    const bool is_new =
        cases_.insert(stream_key(stream_key(0, record.target), record.case_text)).second;
    require(is_new, "it has {} twice", excerpt(record.case_text));
    require(!header.planned || std::ssize(cases_) <= header.planned,
            "it has more than the {} cases that were planned", header.planned.value_or(0));
  }
  [[nodiscard]] int64_t size() const { return std::ssize(cases_); }

 private:
  std::unordered_set<uint64_t> cases_;
};

Record record_from(const Json& json, const RunHeader& header, Roll& roll) {
  require(!json.contains("format"), "a second header: join shards with `kcts merge`");
  Record record{{}, {}, roll.size(), {}};
  from_json(json, record);
  static_cast<void>(header.target(record.target));
  require_one_word(record.case_text);
  require_one_word(record.smallest());
  Result& result = record.result;
  require(!is_failure(result.status) || !result.findings.empty(), "a failure has no findings");
  // The evidence decides, by today's rules, whichever release wrote the status.
  if (result.status == Status::pass || result.status == Status::fail) settle(result);
  remove_home(result);
  roll.call(record, header);
  return record;
}

using Facts = std::vector<std::pair<const char*, std::string>>;

Facts subject_of(const RunHeader& header) {
  return {{"build", header.build},
          {"implementation", header.implementation},
          {"digest of the implementation's code", header.code},
          {"tier", header.tier},
          {"seed", std::to_string(header.seed)}};
}

Facts plan_of(const RunHeader& header) {
  std::vector<std::string> targets;
  for (const RunTarget& t : header.targets)
    targets.push_back(fmt::format("{} ({}, driver {})", t.target, t.arch, t.driver));
  return {{"targets", join(targets, ", ")},
          {"digest of the cases, expectations and profiles", header.plan}};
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
  return first_difference(subject_of(*this), subject_of(other));
}

std::string RunHeader::difference(const RunHeader& other) const {
  const std::string subject = other_subject(other);
  return subject.empty() ? first_difference(plan_of(*this), plan_of(other)) : subject;
}

std::optional<Case> Record::known_case() const {
  try {
    return Case::parse(case_text);
  } catch (const InputError&) {
    return std::nullopt;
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
    if (!t.departures.empty()) targets.back()["departures"] = t.departures;
  }
  json = {{"format", "kcts-results"}, {"version", kFormatVersion},
          {"build", header.build},    {"impl", header.implementation},
          {"tier", header.tier},      {"seed", header.seed},
          {"shard", header.shard},    {"targets", targets},
          {"plan", header.plan},      {"replay_options", header.replay_options}};
  if (header.planned) json["planned"] = *header.planned;
  if (!header.stale.empty()) json["stale"] = header.stale;
  if (!header.code.empty()) json["code"] = header.code;
  if (header.unwitnessed > 0) json["unwitnessed"] = header.unwitnessed;
  if (!header.ops.empty()) json["ops"] = header.ops;
  if (!header.left_out.empty()) json["left_out"] = header.left_out;
  if (header.must_run > 0) json["must_run"] = header.must_run;
  if (header.spread) json["spread"] = true;
  if (header.parts > 0) json["parts"] = header.parts;
  if (!header.unmet.empty()) json["unmet"] = header.unmet;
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
  record = {json.at("case"), json.at("target"), json.value("index", record.index),
            json.get<Result>(), json.value("asked", false)};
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
  std::vector<Record> records;
  Run run = read_run(path, [&](const RunHeader&, Record& r) { records.push_back(std::move(r)); });
  run.records = std::move(records);
  return run;
}

Run read_run(const std::string& path, const std::function<void(const RunHeader&, Record&)>& take) {
  std::error_code ignored;
  Run run;
  run.path = std::filesystem::is_directory(path, ignored)
                 ? (std::filesystem::path(path) / "results.jsonl").string()
                 : path;
  std::ifstream file(run.path, std::ios::binary);
  require(file.is_open(), "cannot read {}: {}", run.path, std::strerror(errno));
  const auto line = std::make_unique_for_overwrite<char[]>(kLongestText);
  bool has_header = false;
  Roll roll;
  for (size_t number = 1; file.getline(line.get(), kLongestText); ++number) {
    const std::string_view text(line.get(), file.gcount() - (file.eof() ? 0 : 1));
    std::optional<Record> record;
    try {
      if (trim(text).empty() || (has_header && file.eof() && !Json::accept(text))) continue;
      require(text.find('\0') == std::string_view::npos, "it is not UTF-8 text; save it as UTF-8");
      const Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
        require(depth < 8, "the line is nested too deeply");
        return true;
      });
      if (has_header) record = record_from(json, run.header, roll);
      if (!std::exchange(has_header, true)) run.header = header_from(json);
    } catch (const Json::exception&) {
      refuse("{}:{}: the line is cut off or damaged", run.path, number);
    } catch (const InputError& error) {
      refuse("{}:{}: {}", run.path, number, error.what());
    }
    if (record) take(run.header, *record);
  }
  require(file.eof(), "{}: a line is past the limit of 64 MiB", run.path);
  require(has_header, "{} is empty", run.path);
  return run;
}

}  // namespace kcts
