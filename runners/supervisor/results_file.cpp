#include "runners/supervisor/results_file.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "support/text.hpp"

namespace kcts {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

}  // namespace

ResultsFile::ResultsFile(const std::string& folder, const RunHeader& header)
    : file_(folder, "results") {
  Json targets = Json::array();
  for (const auto& [target, info] : header.targets) {
    targets.push_back({{"target", target.text()},
                       {"device", info.device},
                       {"driver", info.driver},
                       {"arch", info.arch},
                       {"emulated", target.is_emulated()}});
  }
  file_.write({{"format", "kcts-results"},
               {"version", kFormatVersion},
               {"build", header.build},
               {"impl", header.implementation},
               {"tier", header.tier},
               {"seed", header.seed},
               {"shard", header.shard},
               {"targets", targets}});
}

void ResultsFile::append(const Job& job, const Result& result) {
  file_.write(record_of(job, result));
}

Json record_of(const Job& job, const Result& result) {
  Json record = {{"case", job.c.text()}, {"op", job.c.op()}, {"target", job.target.text()}};
  to_json(record, result);
  return record;
}

RecordedFailures parse_failures(const std::string& text, const std::string& path) {
  RecordedFailures recorded;
  std::set<std::pair<std::string, std::string>> seen;
  const std::vector<std::string> lines = split(text, '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    if (trim(lines[i]).empty()) continue;
    try {
      const Json record = Json::parse(lines[i]);
      if (!record.contains("case")) {
        require(record.value("format", "") == "kcts-results", "this is not a results file of kcts");
        require(record.at("version") == kFormatVersion,
                "this release reads only version {} of results", kFormatVersion);
        recorded.implementation = record.at("impl");
      } else if (is_failure(record.get<Result>().status)) {
        const std::string target = record.at("target");
        const std::string smallest = record.value("shrunk", record.at("case").get<std::string>());
        if (seen.emplace(target, smallest).second)
          recorded.failures.emplace_back(target, Case::parse(smallest));
      }
    } catch (const Json::exception&) {
      refuse("{}:{}: the line is cut off or damaged", path, i + 1);
    } catch (const InputError& error) {
      refuse("{}:{}: {}", path, i + 1, error.what());
    }
  }
  return recorded;
}

}  // namespace kcts
