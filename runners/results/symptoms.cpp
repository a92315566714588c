#include "runners/results/symptoms.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace kcts {
namespace {

/// A traceback has its exception on the first line that is not indented.
std::string headline_of(const std::string& evidence) {
  const size_t traceback = evidence.rfind("Traceback (most recent call last):");
  const std::vector<std::string> lines =
      split(evidence.substr(traceback == std::string::npos ? 0 : traceback), '\n');
  const auto line =
      std::find_if(lines.begin() + (traceback == std::string::npos ? 0 : 1), lines.end(),
                   [](const std::string& text) { return !text.starts_with(' '); });
  return line == lines.end() ? lines.front() : *line;
}

/// One N stands for a number, an address or a whole shape.
std::string without_numbers(const std::string& text) {
  std::string masked;
  for (size_t i = 0; i < text.size();) {
    if (std::isdigit(static_cast<unsigned char>(text[i])) == 0) {
      masked += text[i++];
      continue;
    }
    i = text.find_first_not_of(text.compare(i, 2, "0x") == 0 ? "0123456789abcdefx" : "0123456789",
                               i);
    if (masked.ends_with('-')) masked.pop_back();
    const size_t before = masked.find_last_not_of(",. x");
    masked.resize(before != std::string::npos && masked[before] == 'N' ? before : masked.size());
    masked += 'N';
  }
  return masked;
}

/// A file is in another folder on another machine.
std::string without_folders(std::string text) {
  for (size_t slash = 0; (slash = text.find('/')) != std::string::npos;) {
    const size_t start = text.find_last_of(" '\"([", slash) + 1;
    text.erase(start, slash + 1 - start);
  }
  return text;
}

/// A waiver quotes a symptom, so that is short. Two errors may differ only after a long prefix.
constexpr size_t kLongestSymptom = 100;
constexpr size_t kLongestMark = 400;

std::string message_of(const Finding& finding, size_t longest) {
  return valid_utf8(
      without_numbers(without_folders(headline_of(finding.evidence))).substr(0, longest));
}

/// From the emulator's `at FILE:LINE (from FILE:LINE), block`. Of two lines it takes the caller,
/// as the other is often a helper that every kernel uses.
std::set<std::string> places_in(const std::string& evidence) {
  std::set<std::string> places;
  for (const std::string& line : split(evidence, '\n')) {
    const size_t start = line.find(" at ");
    const size_t end = line.rfind(", block (");
    if (end == std::string::npos || start > end) continue;
    std::string place = line.substr(start + 4, end - start - 4);
    if (const size_t caller = place.rfind(" (from "); caller != std::string::npos)
      place = place.substr(caller + 7, place.size() - caller - 8);
    if (place.find(':') != std::string::npos) places.insert(place);
  }
  return places;
}

}  // namespace

std::set<std::string> symptoms_of(const Finding& finding) {
  if (!finding.symptoms.empty() || (finding.kind != Kind::error && finding.kind != Kind::crash))
    return finding.symptoms;
  return {message_of(finding, kLongestSymptom)};
}

std::set<std::string> marks_of(const Finding& finding) {
  // Both say that the numbers are wrong, and the aggregate limit sees it in smaller cases.
  if (about_outputs(finding.kind))
    return {std::string(name_of(std::min(finding.kind, Kind::wrong_value)))};
  std::set<std::string> details;
  if (!about_limits(finding.kind) && !finding.symptoms.empty()) {
    details = places_in(finding.evidence);
    if (details.empty()) details = finding.symptoms;
  } else {
    // A shape reads (), (N,) or (N), by its rank.
    std::string words = message_of(finding, kLongestMark);
    std::erase_if(words,
                  [](unsigned char letter) { return letter == 'N' || std::ispunct(letter) != 0; });
    details = {words};
  }
  std::set<std::string> marks;
  for (const std::string& detail : details)
    marks.insert(fmt::format("{} {}", name_of(finding.kind), detail));
  return marks;
}

std::set<std::string> marks_of(const Result& failure) {
  std::set<std::string> marks;
  for (const std::string& mark : marks_of(failure.findings.front()))
    marks.insert(comes_and_goes(failure) ? mark + ", at times" : mark);
  return marks;
}

}  // namespace kcts
