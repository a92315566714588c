// Reads results.jsonl, and refuses a file that no run could have written.
#pragma once

#include <fstream>
#include <memory>
#include <unordered_set>

#include "runners/results/run.hpp"

namespace kcts {

/// Whether `path` is a folder, or a file that starts as results do.
bool holds_results(const std::string& path);
/// `path` itself or, if it is a folder, the results file in it.
std::string results_path(const std::string& path);

/// Gives the records one at a time, so that a long run need not fit in memory.
class ResultsReader {
 public:
  /// Reads only the header. `path` is a results file, or its folder.
  explicit ResultsReader(const std::string& path);

  [[nodiscard]] const RunHeader& header() const { return header_; }
  /// Nothing at the end. A last line that was cut short is left out.
  std::optional<Record> next();

 private:
  /// The next line that is not blank.
  std::optional<std::string_view> next_line();
  /// Names the file and the line in a refusal.
  void parse(std::string_view line, const std::function<void(const nlohmann::ordered_json&)>& take);
  /// Refuses a record that the run cannot have had.
  void admit(const Record& record);

  std::string path_;
  std::ifstream file_;
  std::unique_ptr<char[]> line_;
  size_t line_number_ = 0;
  RunHeader header_;
  std::unordered_set<uint64_t> seen_;  // digests of targets and cases
};

/// The whole of a results file.
Run read_run(const std::string& path);

}  // namespace kcts
