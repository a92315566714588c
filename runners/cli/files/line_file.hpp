// Files that a kill or a full disk never leaves half written.
#pragma once

#include <functional>
#include <string>

namespace kcts {

/// A file that grows by whole lines.
class LineFile {
 public:
  explicit LineFile(std::string path);
  ~LineFile();
  LineFile(const LineFile&) = delete;
  LineFile& operator=(const LineFile&) = delete;

  /// Adds all of `lines` or, throwing RunError, nothing.
  void append(const std::string& lines);

 private:
  std::string path_;
  int file_;
};

/// Replaces the file only once the whole of `text` is written.
void replace_file(const std::string& path, const std::string& text);
/// The same, for what `write` appends.
void replace_file(const std::string& path, const std::function<void(LineFile&)>& write);

/// Adds to the end of a file whose text is `old`, with the line ends that it has.
void add_lines(const std::string& path, const std::string& old, const std::string& lines);

/// Makes the folder, and gives the path of `stem`.jsonl in it. Moves an earlier file aside, as
/// `stem`.N.jsonl.
std::string fresh_path(const std::string& folder, const std::string& stem);

std::string aside_path(const std::string& folder, const std::string& stem, int number);

/// False, too, for text that cannot be a path.
bool path_exists(const std::string& path);

/// Makes a folder and its parents, or refuses.
void make_folder(const std::string& folder);

}  // namespace kcts
