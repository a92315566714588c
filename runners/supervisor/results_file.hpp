#pragma once

#include <fstream>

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
  void write(const std::string& line);

  std::string path_;
  std::ofstream file_;
};

struct RecordedFailures {
  std::string implementation;
  /// Each target, and a shrunk case that failed on it.
  std::vector<std::pair<std::string, Case>> failures;
};

RecordedFailures parse_failures(const std::string& text, const std::string& path);

/// Makes a folder and its parents, or refuses.
void make_folder(const std::string& folder);

}  // namespace kcts
