#pragma once

#include "runners/reports/summary.hpp"
#include "runners/supervisor/line_file.hpp"

namespace kcts {

/// A run's folder: results.jsonl, which grows as cases finish, and the reports for CI. Until
/// `finish`, those say that the run is incomplete.
class ResultsFolder {
 public:
  /// With `resume`, goes on with the folder's run, if it has one, and refuses another run's.
  /// Otherwise moves that aside. Refuses a folder that another process is writing.
  ResultsFolder(std::string folder, const RunHeader& header, bool resume);

  /// The records that were there already.
  [[nodiscard]] std::vector<Record> take_earlier() { return std::move(earlier_); }
  void append(const Record& record);
  /// Puts the records in the order of the plan.
  void finish(const Summary& summary);

 private:
  class Lock {
   public:
    explicit Lock(const std::string& folder);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    int folder_;
  };

  [[nodiscard]] std::string text() const;

  std::string folder_;
  std::string path_;
  Lock lock_;
  std::string header_;
  std::map<int64_t, std::string> lines_;  // by index
  bool in_order_ = true;
  std::vector<Record> earlier_;
  std::unique_ptr<LineFile> file_;
};

}  // namespace kcts
