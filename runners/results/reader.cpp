#include "runners/results/reader.hpp"

#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "runners/results/paths.hpp"
#include "runners/results/verdict.hpp"
#include "support/error.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// A case goes into commands that people paste, even where this build does not know its op.
void require_one_word(const std::string& text) {
  require(shell_quote(text) == text && std::ranges::count(text, ':') == 2 && text[0] != '-',
          "'{}' is not a case", excerpt(text));
}

}  // namespace

bool holds_results(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return fs::is_directory(path, ignored);
  std::string start(64, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  const size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return first != std::string::npos && start[first] == '{';
}

std::string results_path(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? (fs::path(path) / "results.jsonl").string() : path;
}

ResultsReader::ResultsReader(const std::string& path)
    : path_(results_path(path)), file_(path_, std::ios::binary) {
  require(file_.is_open(), "cannot read {}: {}", path_, std::strerror(errno));
  line_ = std::make_unique_for_overwrite<char[]>(kLongestText);
  const std::optional<std::string_view> line = next_line();
  if (!line) refuse("{} is empty", path_);
  parse(*line, [&](const Json& json) { from_json(json, header_); });
}

std::optional<Record> ResultsReader::next() {
  const std::optional<std::string_view> line = next_line();
  if (!line || (file_.eof() && !Json::accept(*line))) return std::nullopt;
  Record record{};
  parse(*line, [&](const Json& json) {
    require(!json.contains("format"), "a second header: join shards with `kcts merge`");
    from_json(json, record);
    admit(record);
  });
  Result& result = record.result;
  // The evidence decides, by today's rules, whichever release wrote the status.
  if (result.status == Status::pass || result.status == Status::fail) settle(result);
  remove_home(result);
  return record;
}

std::optional<std::string_view> ResultsReader::next_line() {
  while (file_.getline(line_.get(), kLongestText)) {
    ++line_number_;
    const std::string_view line(line_.get(), file_.gcount() - (file_.eof() ? 0 : 1));
    if (!trim(line).empty()) return line;
  }
  require(file_.eof(), "{}: a line is past the limit of 64 MiB", path_);
  return std::nullopt;
}

void ResultsReader::parse(std::string_view line, const std::function<void(const Json&)>& take) {
  try {
    require(line.find('\0') == std::string_view::npos, "it is not UTF-8 text; save it as UTF-8");
    take(Json::parse(line, [](int depth, Json::parse_event_t, Json&) {
      require(depth < 8, "the line is nested too deeply");
      return true;
    }));
  } catch (const Json::exception&) {
    refuse("{}:{}: the line is cut off or damaged", path_, line_number_);
  } catch (const InputError& error) {
    refuse("{}:{}: {}", path_, line_number_, error.what());
  }
}

void ResultsReader::admit(const Record& record) {
  static_cast<void>(header_.target(record.target));
  require_one_word(record.case_text);
  require_one_word(record.smallest());
  require(!is_failure(record.result.status) || !record.result.findings.empty(),
          "a failure has no findings");
  require(seen_.insert(stream_key(stream_key(0, record.target), record.case_text)).second,
          "it has {} twice", excerpt(record.case_text));
  require(!header_.planned || std::ssize(seen_) <= header_.planned,
          "it has more than the {} cases that were planned", header_.planned.value_or(0));
}

Run read_run(const std::string& path) {
  ResultsReader reader(path);
  Run run{results_path(path), reader.header(), {}};
  while (std::optional<Record> record = reader.next()) run.records.push_back(std::move(*record));
  return run;
}

}  // namespace kcts
