#include "runners/cli/files/parts.hpp"

#include <algorithm>
#include <filesystem>

#include "runners/cli/files/results_folder.hpp"
#include "runners/results/reader.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

void add_new(std::vector<std::string>& all, const std::vector<std::string>& more) {
  for (const std::string& item : more) {
    if (std::ranges::count(all, item) == 0) all.push_back(item);
  }
}

void add_part(RunHeader& whole, const Run& run, const std::string& name) {
  const RunHeader& part = run.header;
  const Summary summary(run);
  const bool is_skipped = part.targets.empty();  // as the user asked, and `left_out` says so
  if (!is_skipped && summary.verdict().status == kNothingTested) whole.unmet.push_back(name);
  if (part.shard != "0/1")
    whole.left_out.push_back(fmt::format("all but shard {} of {}", part.shard, name));
  for (const RunTarget& target : part.targets) {
    const auto known = std::ranges::find(whole.targets, target.target, &RunTarget::target);
    RunTarget& merged = known == whole.targets.end() ? whole.targets.emplace_back(target) : *known;
    add_new(merged.not_offered, target.not_offered);
    add_new(merged.values_not_offered, target.values_not_offered);
  }
  add_new(whole.ops, part.ops);
  add_new(whole.known_ops, part.known_ops);
  add_new(whole.stale, part.stale);
  add_new(whole.left_out, part.left_out);
  whole.planned =
      whole.planned && part.planned ? std::optional(*whole.planned + *part.planned) : std::nullopt;
  whole.unwitnessed = std::max(whole.unwitnessed, part.unwitnessed);
  ++whole.parts;
}

std::set<fs::path> part_folders(const std::string& folder) {
  return {fs::directory_iterator(fs::path(folder) / "parts"), {}};
}

/// The header of the part that was written last.
std::optional<RunHeader> latest_header(const std::string& folder) {
  const FolderLock whole(folder, true);
  std::map<fs::file_time_type, fs::path> by_time;
  for (const fs::path& own : part_folders(folder)) {
    if (fs::exists(own / "results.jsonl"))
      by_time[fs::last_write_time(own / "results.jsonl")] = own;
  }
  if (by_time.empty()) return std::nullopt;
  return ResultsReader(by_time.rbegin()->second).header();
}

}  // namespace

std::string begin_part(const std::string& folder, const std::string& part,
                       const RunHeader& subject) {
  require(part.find('/') == std::string::npos && !part.starts_with('.'),
          "--part must be a plain name, not '{}'", excerpt(part));
  const fs::path whole = fs::path(folder) / "results.jsonl";
  // The whole follows from its parts, but an earlier run in one piece does not.
  if (fs::exists(whole) && ResultsReader(whole).header().parts == 0) fresh_path(folder, "results");
  fs::remove(whole);
  withdraw_verdict(folder, subject);
  // Two programs that share a folder must not take each other's parts for their own.
  const fs::path own = fs::path(folder) / "parts" / (subject.implementation + "." + part);
  make_folder(own);
  return own;
}

void withdraw_refused_part(const std::string& folder, const std::string& part) {
  if (folder.empty() || !fs::is_directory(fs::path(folder) / "parts")) return;
  const FolderLock whole(folder, true);
  for (const fs::path& own : part_folders(folder)) {
    if (!fs::exists(own / "results.jsonl")) continue;
    const RunHeader subject = ResultsReader(own / "results.jsonl").header();
    if (own.filename() == subject.implementation + "." + part)
      ResultsFolder(begin_part(folder, part, subject), subject).set_aside();
  }
}

void join_parts(const std::string& folder, const RunHeader& latest) {
  ResultsFolder results(folder, latest, true);
  RunHeader whole = latest;
  whole.targets.clear();
  whole.ops.clear();
  whole.planned = 0;
  whole.must_run = 0;
  whole.shard = "0/1";
  std::vector<Record> records;
  std::set<std::pair<std::string, std::string>> seen;
  int64_t outdated = 0;
  for (const fs::path& path : part_folders(folder)) {
    if (!fs::exists(path / "results.jsonl")) {  // it is starting, or could not
      whole.planned.reset();
      whole.unmet.push_back(path.filename());
      continue;
    }
    Run part = read_run(path);
    if (part.header.implementation == latest.implementation &&
        !part.header.other_subject(latest).empty()) {
      ++outdated;
      continue;
    }
    require(part.header.implementation == latest.implementation,
            "{} has parts of {} too; give each program a folder of its own", folder,
            part.header.implementation);
    add_part(whole, part, path.filename());
    for (Record& record : part.records) {
      require(seen.emplace(record.target, record.case_text).second,
              "{} repeats a case of another part; delete one of them", path.string());
      record.index = std::ssize(records);
      records.push_back(std::move(record));
    }
  }
  if (outdated > 0)
    whole.left_out.push_back(fmt::format("{} parts from other code, tiers or seeds", outdated));
  results.write({folder, whole, std::move(records)});
}

void join_parts_after_error(const std::string& folder, const RunHeader& subject) {
  try {
    const std::optional<RunHeader> latest = latest_header(folder);
    if (latest && latest->implementation == subject.implementation && latest->tier == subject.tier)
      join_parts(folder, *latest);
  } catch (const std::exception&) {
    return;  // the verdict stays withdrawn, and the first error is the one to report
  }
}

}  // namespace kcts
