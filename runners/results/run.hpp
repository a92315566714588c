// A run as results.jsonl holds it. docs/results.md has the format.
#pragma once

#include "runners/results/result.hpp"
#include "runners/results/software.hpp"

namespace kcts {

struct RunTarget {
  std::string target;
  std::string device;
  std::string driver;
  std::string arch;
  bool emulated = false;
  std::vector<std::string> not_offered = {};  // among the chosen ops
  std::vector<std::string> departures = {};   // of its profile from the table
  Software software = {};
  std::vector<std::string> values_not_offered = {};  // an entry for each op that lacks some
};

struct RunHeader {
  std::string build;
  std::string implementation;  // its name
  std::string tier;            // empty for a replay
  std::string shard = "0/1";
  uint64_t seed = 0;
  std::vector<RunTarget> targets = {};

  std::string code = {};  // a digest of the implementation
  std::string plan = {};  // a digest of what decides the cases of all shards, and what judges them
  /// The cases of this shard. A plan lacks it until it has been counted.
  std::optional<int64_t> planned = std::nullopt;
  std::string replay_options = {};          // what a replay needs besides a case and a target
  std::vector<std::string> stale = {};      // expectations that match no case
  int64_t unwitnessed = 0;                  // expectations that can never go stale
  std::vector<std::string> ops = {};        // the globs that chose them; none for all
  std::vector<std::string> known_ops = {};  // those that the globs chose from
  std::vector<std::string> left_out = {};   // by other options
  double must_run = 0;
  bool spread = false;
  int64_t parts = 0;                      // from which it was joined
  std::vector<std::string> unmet = {};    // the parts that did not test what they were asked to
  std::vector<std::string> without = {};  // the features that portable code stood in for
  std::string commit = {};                // of kcts; it ends in -dirty if the tree had changes
  std::string date = {};                  // when the run began, as 2026-01-31T12:00:00Z
  std::string tensor_options = {};        // what a replay needs besides, for real tensors
  std::string command = {};               // of `kcts exec`, which runs it again

  [[nodiscard]] const RunTarget& target(const std::string& name) const;
  /// How its build, implementation, kernels, tier or seed differs from `other`'s; empty if none
  /// does.
  [[nodiscard]] std::string other_subject(const RunHeader& other) const;
  /// What makes it a different run from `other`, shards apart; empty if nothing does.
  [[nodiscard]] std::string difference(const RunHeader& other) const;
  /// Takes in another piece of the same run: its date if that is earlier, and its commit, driver
  /// and firmware beside ours if they differ.
  void add_history(const RunHeader& other);
};

struct Record {
  std::string case_text;
  std::string target;
  int64_t index;  // its order in the plan of all shards
  Result result;
  bool asked = false;  // as of a job

  [[nodiscard]] std::string op() const { return case_text.substr(0, case_text.find(':')); }
  /// The shrunk case, if there is one.
  [[nodiscard]] const std::string& smallest() const {
    return result.shrunk.empty() ? case_text : result.shrunk;
  }
};

/// Whether a case's inputs are real tensors, which it names by their digest.
inline bool names_tensors(const std::string& case_text) {
  return case_text.find("tensors=") != std::string::npos;
}

struct Run {
  std::string path;
  RunHeader header;
  std::vector<Record> records;
};

/// Adds a key for each fact that is known.
void add_software(nlohmann::ordered_json& json, const Software& software);
void to_json(nlohmann::ordered_json& json, const RunHeader& header);
void from_json(const nlohmann::ordered_json& json, RunHeader& header);
void to_json(nlohmann::ordered_json& json, const Record& record);
void from_json(const nlohmann::ordered_json& json, Record& record);

}  // namespace kcts
