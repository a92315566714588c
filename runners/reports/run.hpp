// A run as results.jsonl holds it. docs/results.md has the format.
#pragma once

#include "cases/case.hpp"
#include "runners/result.hpp"

namespace kcts {

struct RunTarget {
  std::string target;
  std::string device;
  std::string driver;
  std::string arch;
  bool emulated = false;

  [[nodiscard]] std::string label() const { return target + (emulated ? " (emulated)" : ""); }
};

struct RunHeader {
  std::string build;
  std::string implementation;
  std::string tier;
  std::string shard = "0/1";
  uint64_t seed = 0;
  std::vector<RunTarget> targets;

  // Older files lack these.
  std::string plan = {};  // a digest of the cases of all shards, and of what judges them
  std::optional<int64_t> planned = std::nullopt;  // the cases of this shard
  std::string replay_options = {};                // what a replay needs besides a case and a target
  std::vector<std::string> stale = {};            // expectations that match no case

  [[nodiscard]] const RunTarget& target(const std::string& name) const;
  /// What makes it a different run from `other`, shards apart; empty if nothing does.
  [[nodiscard]] std::string difference(const RunHeader& other) const;
};

struct Record {
  std::string case_text;
  std::string target;
  int64_t index;  // in the plan of all shards; in an older file, in the file
  Result result;

  [[nodiscard]] std::string op() const { return case_text.substr(0, case_text.find(':')); }
  /// The shrunk case, if there is one.
  [[nodiscard]] const std::string& smallest() const {
    return result.shrunk.empty() ? case_text : result.shrunk;
  }
};

struct Run {
  std::string path;
  RunHeader header;
  std::vector<Record> records;
};

void to_json(nlohmann::ordered_json& json, const RunHeader& header);
void to_json(nlohmann::ordered_json& json, const Record& record);

/// Whether `path` is a folder, or a file that starts as results do.
bool holds_results(const std::string& path);
/// Reads a results file, or the one in a folder. A last line that was cut short is left out.
Run read_run(const std::string& path);

}  // namespace kcts
