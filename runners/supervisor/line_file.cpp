#include "runners/supervisor/line_file.hpp"

#include <cstring>
#include <filesystem>

#include "runners/result.hpp"
#include "support/error.hpp"

namespace kcts {

namespace fs = std::filesystem;

void make_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  require(!error, "cannot make the folder {}: {}", folder, error.message());
}

LineFile::LineFile(const std::string& folder, const std::string& stem)
    : path_(fs::path(folder) / (stem + ".jsonl")) {
  make_folder(folder);
  for (int number = 1; fs::exists(path_); ++number) {
    const fs::path aside = fs::path(folder) / fmt::format("{}.{}.jsonl", stem, number);
    if (!fs::exists(aside)) fs::rename(path_, aside);
  }
  file_.open(path_);
  if (!file_) refuse("cannot write {}: {}", path_, std::strerror(errno));
}

void LineFile::write(const nlohmann::ordered_json& line) {
  if (!(file_ << json_line(line) << std::flush))
    throw RunError(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
}

}  // namespace kcts
