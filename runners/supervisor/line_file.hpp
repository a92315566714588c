#pragma once

#include <fstream>
#include <nlohmann/json_fwd.hpp>

namespace kcts {

/// A file of JSON, written a line at a time so that a command that is cut short leaves what it had.
class LineFile {
 public:
  /// Makes `folder`/`stem`.jsonl. Moves an earlier one aside, as `stem`.N.jsonl.
  LineFile(const std::string& folder, const std::string& stem);
  void write(const nlohmann::ordered_json& line);

 private:
  std::string path_;
  std::ofstream file_;
};

/// Makes a folder and its parents, or refuses.
void make_folder(const std::string& folder);

}  // namespace kcts
