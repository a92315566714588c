#include "runners/results/result.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

template <class Enum, size_t kCount>
Enum parse_name(const std::array<std::string_view, kCount>& names, const std::string& name,
                const char* what) {
  const auto* found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) refuse_unknown(what, name, {names.begin(), names.end()});
  return static_cast<Enum>(found - names.begin());
}

void write_findings(nlohmann::ordered_json& json, const char* key,
                    const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    json[key].push_back({{"kind", name_of(finding.kind)}, {"evidence", finding.evidence}});
    if (!finding.symptoms.empty()) json[key].back()["symptoms"] = finding.symptoms;
  }
}

std::vector<Finding> read_findings(const nlohmann::ordered_json& json, const char* key) {
  std::vector<Finding> findings;
  for (const auto& finding : json.value(key, nlohmann::ordered_json::array())) {
    findings.push_back({parse_kind(finding.at("kind")), finding.at("evidence"),
                        finding.value("symptoms", std::set<std::string>())});
  }
  return findings;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, calls, sets, median, low, high, copy_speed)

Result Result::of(Status status, const std::string& reason) {
  Result result;
  result.status = status;
  result.reason = reason;
  return result;
}

Result Result::failure(Status status, const Finding& finding) {
  Result result = of(status, "");
  result.findings = {finding};
  return result;
}

void Result::set_warnings_apart() {
  const auto is_warning = [](const Finding& f) { return f.kind == Kind::widened_atomic; };
  std::ranges::copy_if(findings, std::back_inserter(warnings), is_warning);
  std::erase_if(findings, is_warning);
}

bool Result::has(Kind kind) const {
  return std::any_of(findings.begin(), findings.end(),
                     [=](const Finding& f) { return f.kind == kind; });
}

std::string Result::frequency() const {
  if (!intermittent) return "";
  return runs > 0 ? fmt::format("failed {} of {} runs", failed_runs, runs) : "failed 1 of 2 runs";
}

std::string indented(const std::vector<Finding>& findings) {
  constexpr size_t kMostShown = 5;
  std::string text;
  for (size_t i = 0; i < std::min(findings.size(), kMostShown); ++i) {
    text += fmt::format("  {}: {}\n", name_of(findings[i].kind),
                        join(split(findings[i].evidence, '\n'), "\n    "));
  }
  if (findings.size() > kMostShown)
    text += fmt::format("  and {} more\n", findings.size() - kMostShown);
  return text;
}

int guarded(const std::function<int()>& work, const std::function<void(const char*)>& explain) {
  try {
    return work();
  } catch (const std::exception& error) {
    explain(error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kNothingTested;
  }
}

void print_error(const char* text) {
  std::fflush(stdout);
  std::fprintf(stderr, "kcts: %s\n", text);
}

Kind parse_kind(const std::string& name) { return parse_name<Kind>(kKindNames, name, "kind"); }

void to_json(nlohmann::ordered_json& json, const Result& result) {
  json["status"] = name_of(result.status);
  if (!result.findings.empty()) json["kind"] = name_of(result.findings.front().kind);
  if (!result.shrunk.empty()) json["shrunk"] = result.shrunk;
  write_findings(json, "findings", result.findings);
  write_findings(json, "warnings", result.warnings);
  write_findings(json, "shrunk_findings", result.shrunk_findings);
  if (const auto& map = result.map)
    json["map"] = {{"output", map->output}, {"shape", map->shape}, {"cells", map->cells}};
  if (!result.script.empty()) json["script"] = result.script;
  if (!result.reason.empty()) json["reason"] = result.reason;
  if (result.sampled) json["sampled"] = true;
  if (result.on_host) json["on_host"] = true;
  if (!result.ran.empty()) json["ran"] = result.ran;
  if (result.approximate) json["approximate"] = true;
  if (result.without_matrix_unit) json["without_matrix_unit"] = true;
  if (result.intermittent) json["intermittent"] = true;
  if (result.conservative) json["conservative_bound"] = true;
  if (!result.kernels.empty()) json["kernels"] = result.kernels;
  if (!result.primitive.empty()) json["primitive"] = result.primitive;
  if (!result.uses.empty()) json["uses"] = result.uses;
  if (result.runs > 0) json.update({{"runs", result.runs}, {"failed_runs", result.failed_runs}});
  if (result.bits != 0) json["bits"] = result.bits;
  if (!result.saved_for.empty()) json["saved_for"] = result.saved_for;
  if (result.timing.calls > 0) json["timing"] = nlohmann::json(result.timing);
  json["judged"] = result.judged;
  // JSON has no infinity.
  if (result.bound_share > 0) json["bound_share"] = std::min(result.bound_share, 1e300);
  if (result.aggregate_share > 0) json["aggregate_share"] = std::min(result.aggregate_share, 1e300);
  json["seconds"] = std::round(result.seconds * 1e6) / 1e6;
}

void from_json(const nlohmann::ordered_json& json, Result& result) {
  result.status = parse_name<Status>(kStatusNames, json.at("status"), "status");
  result.findings = read_findings(json, "findings");
  result.warnings = read_findings(json, "warnings");
  result.shrunk_findings = read_findings(json, "shrunk_findings");
  result.shrunk = json.value("shrunk", "");
  result.script = json.value("script", "");
  if (json.contains("map"))
    result.map = {json["map"].at("output"), json["map"].at("shape"), json["map"].at("cells")};
  result.reason = json.value("reason", "");
  result.sampled = json.value("sampled", false);
  result.on_host = json.value("on_host", false);
  result.ran = json.value("ran", "");
  result.approximate = json.value("approximate", false);
  result.without_matrix_unit = json.value("without_matrix_unit", false);
  result.intermittent = json.value("intermittent", false);
  result.conservative = json.value("conservative_bound", false);
  result.kernels = json.value("kernels", result.kernels);
  result.primitive = json.value("primitive", "");
  result.uses = json.value("uses", result.uses);
  result.runs = json.value("runs", result.runs);
  result.failed_runs = json.value("failed_runs", result.failed_runs);
  result.bits = json.value("bits", result.bits);
  result.saved_for = json.value("saved_for", "");
  if (json.contains("timing")) result.timing = nlohmann::json(json["timing"]);
  result.judged = json.value("judged", int64_t{0});
  result.bound_share = json.value("bound_share", 0.0);
  result.aggregate_share = json.value("aggregate_share", 0.0);
  result.seconds = json.value("seconds", 0.0);
}

std::string valid_utf8(const std::string& text) { return nlohmann::json::parse(json_line(text)); }

std::string json_line(const nlohmann::ordered_json& json) {
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace kcts
