#include "runners/cli/files/results_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "runners/cli/files/running_cases.hpp"
#include "runners/cli/version.hpp"
#include "runners/engine/edge_coverage.hpp"
#include "runners/engine/supervisor/causes.hpp"
#include "runners/reports/reports.hpp"
#include "runners/results/reader.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

/// Other tools give their pages the same name.
bool is_html_report(const fs::path& path) {
  std::string start(512, ' ');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start.find("<title>kcts report</title>") != std::string::npos;
}

void write_reports(const fs::path& folder, const Summary& run) {
  // If the disk is full, an earlier run's verdict must not stay.
  for (const char* name : {"junit.xml", "summary.md"}) fs::remove(folder / name);
  if (is_html_report(folder / "report.html")) fs::remove(folder / "report.html");
  const Reported reported = with_causes({&run, 1});
  replace_file(folder / "junit.xml", junit_report(reported));
  replace_file(folder / "summary.md", markdown_report(reported));
}

}  // namespace

FolderLock::FolderLock(const std::string& folder, bool waits)
    : folder_((make_folder(folder), open(folder.c_str(), O_RDONLY | O_CLOEXEC))) {
  // Some clusters' file systems have no locks, which is no reason to refuse.
  if (flock(folder_, LOCK_EX | (waits ? 0 : LOCK_NB)) == 0 || errno != EWOULDBLOCK) return;
  close(folder_);
  refuse("another kcts is writing to {}; give each run and each shard a folder of its own", folder);
}

FolderLock::~FolderLock() { close(folder_); }

void withdraw_verdict(const std::string& folder, const RunHeader& header) {
  write_reports(folder, Summary(header));
}

void withdraw_verdict_of_refused(const std::string& folder) {
  if (path_exists(folder + "/results.jsonl")) const ResultsFolder withdrawn(folder);
}

std::vector<std::string> run_files(const fs::path& folder) {
  return {folder / "results.jsonl", folder / "junit.xml", folder / "summary.md",
          folder / "report.html", RunningCases::path_in(folder)};
}

ResultsFolder::ResultsFolder(std::string folder)
    : ResultsFolder(std::move(folder), {.build = kBuild, .implementation = "unknown", .tier = ""}) {
}

ResultsFolder::ResultsFolder(std::string folder, const RunHeader& subject, bool waits)
    : folder_(std::move(folder)),
      path_(fs::path(folder_) / "results.jsonl"),
      lock_(folder_, waits) {
  withdraw_verdict(folder_, subject);
}

void ResultsFolder::take_back() {
  fs::path latest;
  for (int number = 1; fs::exists(aside_path(folder_, "results", number)); ++number)
    latest = aside_path(folder_, "results", number);
  if (!latest.empty() && !fs::exists(path_)) fs::rename(latest, path_);
}

void ResultsFolder::begin(RunHeader& header, const std::function<void(const Record&)>& take) {
  std::optional<ResultsReader> reader;
  if (fs::exists(path_)) {
    const RunHeader& earlier = reader.emplace(path_).header();
    const std::string difference =
        earlier.shard == header.shard
            ? earlier.difference(header)
            : fmt::format("shard {}, not {}", earlier.shard, header.shard);
    require(difference.empty(), "cannot resume {}: it has {}", path_, difference);
    header.add_history(earlier);
  }
  header_ = json_line(header);
  size_ = header_.size();
  replace_file(path_, [&](LineFile& file) {
    file.append(header_);
    while (const std::optional<Record> record = reader ? reader->next() : std::nullopt) {
      if (record->result.status == Status::skipped) continue;  // --skip may have changed
      const std::string line = json_line(*record);
      file.append(line);
      note(*record, line);
      take(*record);
    }
  });
  file_ = std::make_unique<LineFile>(path_);
  withdraw_verdict(folder_, header);
}

void ResultsFolder::append(const Record& record) {
  const std::string line = json_line(record);
  file_->append(line);
  note(record, line);
}

void ResultsFolder::note(const Record& record, const std::string& line) {
  lines_.push_back({record.index, is_failure(record.result.status) ? Triage::group_of(record) : 0,
                    size_, line.size()});
  size_ += line.size();
}

void ResultsFolder::amend(const Record& failure, const Triage& triage) {
  rewrite([&, group = Triage::group_of(failure)](const Line& line, std::string& text) {
    if (line.group != group) return;
    Record record{};
    from_json(nlohmann::ordered_json::parse(text), record);
    triage.annotate(record);
    text = json_line(record);
  });
}

void ResultsFolder::finish(const RunHeader& header) {
  header_ = json_line(header);
  rewrite([](const Line&, std::string&) {});
  write_reports(folder_, read_summary(path_));
}

Summary ResultsFolder::write(const Run& run) {
  std::string text = json_line(run.header);
  EdgeCoverage edges;
  for (const Record& record : run.records) {
    text += json_line(record);
    edges.add(record);
  }
  replace_file(path_, text);
  Summary summary(run);
  edges.report_in(summary);
  write_reports(folder_, summary);
  return summary;
}

void ResultsFolder::rewrite(const std::function<void(const Line&, std::string&)>& change) {
  constexpr size_t kPiece = 1 << 16;
  std::ranges::sort(lines_, {}, &Line::index);
  size_t size = header_.size();
  replace_file(path_, [&](LineFile& file) {
    std::ifstream old(path_, std::ios::binary);
    std::string piece = header_;
    size_t position = 0;
    for (Line& line : lines_) {
      std::string text(line.length, '\0');
      if (position != line.offset) old.seekg(static_cast<std::streamoff>(line.offset));
      if (!old.read(text.data(), std::ssize(text)))
        throw RunError(fmt::format("{} was changed during the run", path_));
      position = line.offset + line.length;
      change(line, text);
      line.offset = std::exchange(size, size + text.size());
      line.length = text.size();
      piece += text;
      if (piece.size() > kPiece) file.append(std::exchange(piece, ""));
    }
    file.append(piece);
  });
  size_ = size;
  file_ = std::make_unique<LineFile>(path_);
}

}  // namespace kcts
