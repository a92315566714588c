#include "runners/supervisor/results_file.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "support/text.hpp"

namespace kcts {
namespace {

using Json = nlohmann::ordered_json;
namespace fs = std::filesystem;

constexpr int kFormatVersion = 1;

}  // namespace

void make_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  require(!error, "cannot make the folder {}: {}", folder, error.message());
}

ResultsFile::ResultsFile(const std::string& folder, const RunHeader& header)
    : path_(fs::path(folder) / "results.jsonl") {
  make_folder(folder);
  for (int number = 1; fs::exists(path_); ++number) {
    const fs::path aside = fs::path(folder) / fmt::format("results.{}.jsonl", number);
    if (!fs::exists(aside)) fs::rename(path_, aside);
  }
  file_.open(path_);
  if (!file_) refuse("cannot write {}: {}", path_, std::strerror(errno));
  Json targets = Json::array();
  for (const auto& [target, info] : header.targets) {
    targets.push_back({{"target", target.text()},
                       {"device", info.device},
                       {"driver", info.driver},
                       {"arch", info.arch},
                       {"emulated", target.is_emulated()}});
  }
  write(json_line({{"format", "kcts-results"},
                   {"version", kFormatVersion},
                   {"build", header.build},
                   {"impl", header.implementation},
                   {"tier", header.tier},
                   {"seed", header.seed},
                   {"shard", header.shard},
                   {"targets", targets}}));
}

void ResultsFile::append(const Job& job, const Result& result) {
  Json record = {{"case", job.c.text()}, {"op", job.c.op()}, {"target", job.target.text()}};
  to_json(record, result);
  write(json_line(record));
}

void ResultsFile::write(const std::string& line) {
  if (!(file_ << line << std::flush))
    throw RunError(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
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
