#pragma once

#include <deque>
#include <filesystem>

#include "runners/cli/files/line_file.hpp"
#include "runners/engine/supervisor/triage.hpp"
#include "runners/results/summary.hpp"

namespace kcts {

/// Keeps other kcts processes out of a folder, which it makes.
class FolderLock {
 public:
  /// Unless it `waits`, it refuses a folder that is taken.
  FolderLock(const std::string& folder, bool waits);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int folder_;
};

/// Replaces a folder's reports by ones that say that its run is not done.
void withdraw_verdict(const std::string& folder, const RunHeader& header);
/// The same, for a run or a merge whose command line was refused, if the folder has results.
void withdraw_verdict_of_refused(const std::string& folder);

/// The files that a run may replace or remove in its folder.
std::vector<std::string> run_files(const std::filesystem::path& folder);

/// A run's folder: results.jsonl, which grows as cases finish, and the reports for CI. From the
/// moment that it is opened until `finish`, those say that the run is incomplete.
class ResultsFolder {
 public:
  /// `subject` has what is known before anything is loaded.
  ResultsFolder(std::string folder, const RunHeader& subject, bool waits = false);
  /// For a run of which nothing is known yet.
  explicit ResultsFolder(std::string folder);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// Moves an earlier run's results aside, if there are any.
  void set_aside() { fresh_path(folder_, "results"); }
  /// Undoes that, if the run for which it was done never began.
  void take_back();
  /// Goes on with the run that is there, and gives its records to `take`. Refuses another run's.
  void begin(RunHeader& header, const std::function<void(const Record&)>& take);
  void append(const Record& record);
  /// Adds what triage has learnt to the failures of this one's group.
  void amend(const Record& failure, const Triage& triage);
  /// Puts the records in the order of the plan, and writes the reports from them.
  void finish(const RunHeader& header);
  /// In place of `begin` to `finish`, for a run that is whole already, and in order.
  Summary write(const Run& run);

 private:
  struct Line {
    int64_t index;
    uint64_t group;  // of a failure, as in triage
    size_t offset;
    size_t length;
  };

  void note(const Record& record, const std::string& line);
  void rewrite(const std::function<void(const Line&, std::string&)>& change);

  std::string folder_;
  std::string path_;
  FolderLock lock_;
  std::string header_;
  std::deque<Line> lines_;
  size_t size_ = 0;  // of the file
  std::unique_ptr<LineFile> file_;
};

}  // namespace kcts
