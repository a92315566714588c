#include "runners/supervisor/results_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "runners/reports/reports.hpp"

namespace kcts {

ResultsFolder::Lock::Lock(const std::string& folder)
    : folder_((make_folder(folder), open(folder.c_str(), O_RDONLY | O_CLOEXEC))) {
  // Some clusters' file systems have no locks, which is no reason to refuse.
  if (flock(folder_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  close(folder_);
  refuse("another kcts is writing to {}; give each run and each shard a folder of its own", folder);
}

ResultsFolder::Lock::~Lock() { close(folder_); }

ResultsFolder::ResultsFolder(std::string folder, const RunHeader& header, bool resume)
    : folder_(std::move(folder)),
      path_(std::filesystem::path(folder_) / "results.jsonl"),
      lock_(folder_),
      header_(json_line(header)) {
  resume = resume && std::filesystem::exists(path_);
  if (resume) {
    Run earlier = read_run(path_);
    std::string difference = earlier.header.difference(header);
    if (earlier.header.shard != header.shard)
      difference = fmt::format("shard {}, not {}", earlier.header.shard, header.shard);
    require(difference.empty(), "cannot resume {}: it has {}", path_, difference);
    for (const Record& record : earlier.records) {
      require(lines_.emplace(record.index, json_line(record)).second,
              "cannot resume {}: it has {} twice", path_, record.case_text);
    }
    earlier_ = std::move(earlier.records);
  } else {
    fresh_path(folder_, "results");
  }
  write_gate_reports(folder_, Summary(header));
  replace_file(path_, text());
  file_ = std::make_unique<LineFile>(path_);
}

void ResultsFolder::append(const Record& record) {
  std::string line = json_line(record);
  file_->append(line);
  in_order_ &= lines_.empty() || lines_.rbegin()->first < record.index;
  lines_.emplace(record.index, std::move(line));
}

void ResultsFolder::finish(const Summary& summary) {
  if (!in_order_) replace_file(path_, text());
  write_gate_reports(folder_, summary);
}

std::string ResultsFolder::text() const {
  std::string all = header_;
  for (const auto& entry : lines_) all += entry.second;
  return all;
}

}  // namespace kcts
