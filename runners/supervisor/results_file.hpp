#pragma once

#include "runners/supervisor/line_file.hpp"
#include "runners/supervisor/pool.hpp"

namespace kcts {

struct RunHeader {
  std::string build;
  std::string implementation;
  std::string tier;
  std::string shard;
  uint64_t seed;
  std::vector<std::pair<Target, TargetInfo>> targets;
};

/// `results.jsonl`, written a line at a time so that a run that is cut short leaves what it had.
class ResultsFile {
 public:
  /// Moves an earlier file in `folder` aside, as results.N.jsonl.
  ResultsFile(const std::string& folder, const RunHeader& header);
  void append(const Job& job, const Result& result);

 private:
  LineFile file_;
};

struct RecordedFailures {
  std::string implementation;
  /// Each target, and a shrunk case that failed on it.
  std::vector<std::pair<std::string, Case>> failures;
};

RecordedFailures parse_failures(const std::string& text, const std::string& path);

nlohmann::ordered_json record_of(const Job& job, const Result& result);

}  // namespace kcts
