#pragma once

#include <filesystem>
#include <vector>

namespace kcts {

/// In a dump: the target and the other options of the replay that wrote it.
inline constexpr const char* kOptionsFile = "replay-options.txt";

/// The files that a new dump in this folder may replace or remove.
std::vector<std::string> dump_files(const std::filesystem::path& folder);

/// The folder of `replay --dump`. Dumps are written beside what it holds, and take the place of all
/// the earlier ones at once, or not at all. The user's other files stay.
class DumpFolder {
 public:
  /// Refuses a folder in which a file of the user's has the name of a dump's.
  DumpFolder(const std::string& folder, size_t cases);
  ~DumpFolder();
  DumpFolder(const DumpFolder&) = delete;
  DumpFolder& operator=(const DumpFolder&) = delete;

  /// Where to write a case's files, and where `commit` puts them.
  [[nodiscard]] std::filesystem::path draft_of(size_t number) const;
  [[nodiscard]] std::filesystem::path place_of(size_t number) const { return of(folder_, number); }
  void commit();

 private:
  [[nodiscard]] std::filesystem::path of(const std::filesystem::path& root, size_t number) const {
    return cases_ > 1 ? root / std::to_string(number) : root;
  }

  std::filesystem::path folder_;
  std::filesystem::path draft_;
  size_t cases_;
};

}  // namespace kcts
