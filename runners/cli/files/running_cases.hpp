#pragma once

#include <filesystem>
#include <list>
#include <mutex>
#include <string>
#include <vector>

namespace kcts {

/// A run's running.txt, which has a replay line for each case that has started and not finished.
/// If a case takes the machine down, the file is left. Any thread may use it.
class RunningCases {
 public:
  /// If the run `resumes`, the lines of an earlier file stay until they are removed.
  RunningCases(const std::filesystem::path& folder, bool resumes);
  /// Deletes the file if it is empty.
  ~RunningCases();
  RunningCases(const RunningCases&) = delete;
  RunningCases& operator=(const RunningCases&) = delete;

  static std::filesystem::path path_in(const std::filesystem::path& folder) {
    return folder / "running.txt";
  }
  /// The lines of the earlier file, with the last to start at the end.
  [[nodiscard]] const std::vector<std::string>& earlier() const { return earlier_; }

  /// Waits for the disk if the case `may_stop_machine`.
  void add(const std::string& line, bool may_stop_machine);
  void remove(const std::string& line);

 private:
  void write();

  std::filesystem::path path_;
  std::vector<std::string> earlier_;
  std::mutex mutex_;
  std::list<std::string> lines_;
  int file_ = -1;
  size_t size_ = 0;
};

}  // namespace kcts
