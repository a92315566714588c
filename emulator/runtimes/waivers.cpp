#include "emulator/runtimes/waivers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace kcts::emu {
namespace {

bool describes(const ExpectationEntry& entry, const Finding& finding) {
  const auto is_listed = [&](const std::string& symptom) {
    return std::ranges::any_of(
        entry.symptoms, [&](const std::string& glob) { return matches_glob(glob, symptom); });
  };
  return (!entry.kind || entry.kind == finding.kind) &&
         (entry.symptoms.empty() || std::ranges::all_of(finding.symptoms, is_listed));
}

}  // namespace

void Waivers::add_file(const std::string& path, const std::string& program,
                       const Architectures& architectures) {
  for (const ExpectationEntry& entry : read_expectation_file(path, &architectures)) {
    if (!entry.selects_cases() && entry.is_for_implementation(program)) entries_.push_back({entry});
  }
}

void Waivers::visit(const std::string& target) {
  for (Entry& entry : entries_) entry.is_visited |= matches_glob(entry.target, target);
}

std::optional<std::string> Waivers::excuse(const Finding& finding, const std::string& target) {
  std::optional<std::string> reason;
  for (Entry& entry : entries_) {
    if (!matches_glob(entry.target, target) || !describes(entry, finding)) continue;
    entry.is_used = true;
    if (!reason) reason = entry.reason;
  }
  return reason;
}

bool Waivers::announce(const Finding& finding, const std::string& target) {
  const std::optional<std::string> reason = excuse(finding, target);
  std::fflush(stdout);
  const std::string text =
      fmt::format("kcts: {} on {} (emulated){}\n{}\n", name_of(finding.kind), target,
                  reason ? ", waived: " + *reason : "", finding.evidence);
  std::fputs(text.c_str(), stderr);  // fmt would throw if the program has closed it
  std::fflush(stderr);
  return reason.has_value();
}

std::vector<std::string> Waivers::stale() const {
  std::vector<std::string> lines;
  for (const Entry& entry : entries_) {
    if (entry.must_fail && entry.is_visited && !entry.is_used)
      lines.push_back(
          fmt::format("{} is stale, as nothing matched it: {}", entry.position, entry.reason));
  }
  return lines;
}

}  // namespace kcts::emu
