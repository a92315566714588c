#include <fmt/core.h>

#include "runners/reports/reports.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// GitHub refuses a summary of more than 1 MiB.
constexpr size_t kMostCauses = 50;
constexpr size_t kLongestBlock = 8000;

/// On one line, and with no meaning in Markdown.
std::string plain(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\`*_{}[]()<>#+!|~&@$:.=-").find(letter) != std::string_view::npos)
      escaped += '\\';
    escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return escaped;
}

/// Indented, as no text can end such a block early.
std::string code_block(std::string text) {
  std::erase(text, '\r');
  if (text.size() > kLongestBlock) text = text.substr(0, text.rfind('\n', kLongestBlock)) + "\n...";
  return "\n    " + join(split(text, '\n'), "\n    ") + "\n";
}

std::string verdict_of(const Summary& run) {
  std::string text = fmt::format("## {}\n", plain(run.verdict().text));
  for (const std::string& line : run.provenance()) text += "\n- " + plain(line);
  text += "\n";
  for (const std::string& entry : run.header.stale)
    text += "\n**Stale expectation:** " + plain(entry) + "\n";
  return text;
}

std::string causes_in_markdown(const std::vector<Cause>& causes) {
  std::string text;
  for (size_t i = 0; i < std::min(causes.size(), kMostCauses); ++i) {
    const Cause& cause = causes[i];
    text += fmt::format("\n### Cause {}: {}\n", i + 1, plain(cause.title() + ": " + cause.tally()));
    if (!cause.extent().empty()) text += "\n" + plain(cause.extent()) + "\n";
    text += code_block(cause.parts.front().replay_line() + "\n\n" + cause.parts.front().evidence());
  }
  if (causes.size() > kMostCauses)
    text += fmt::format("\n{} more are in results.jsonl.\n", causes.size() - kMostCauses);
  return text;
}

std::string table_of(const Summary& run) {
  std::string text = "\n| Op | Target | Edges | Bound | Cases |\n|---|---|--:|--:|---|\n";
  std::string known;
  for (const auto& [key, row] : run.rows) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", plain(key.first),
                        plain(run.label(key.second)), row.edges_text(), plain(row.bound_text()),
                        row.counts.problems() > 0 ? "**" + plain(row.counts.text()) + "**"
                                                  : plain(row.counts.text()));
    for (const auto& [reason, count] : row.reasons_for(Status::xfail)) {
      known += "- " +
               plain(fmt::format("{} on {}, {} cases: {}", key.first, key.second, count, reason)) +
               "\n";
    }
  }
  return known.empty() ? text : text + "\n### Known failures\n\n" + known;
}

}  // namespace

std::string markdown_report(const Reported& reported) {
  std::vector<std::string> verdicts;
  std::string tables;
  for (const Summary& run : reported.runs) {
    verdicts.push_back(verdict_of(run));
    if (reported.runs.size() > 1) tables += "\n### " + plain(run.title()) + "\n";
    tables += table_of(run);
  }
  return valid_utf8(join(verdicts, "\n") + causes_in_markdown(reported.causes) + tables);
}

}  // namespace kcts
