#include "runners/results/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "support/text.hpp"

namespace kcts {

void settle(Result& result) {
  std::vector<Finding>& findings = result.findings;
  std::ranges::stable_sort(findings, {}, &Finding::kind);
  const auto is_unknown = [](const Finding& f) { return f.kind == Kind::not_modelled; };
  if (!std::ranges::all_of(findings, is_unknown)) {
    std::stable_partition(findings.begin(), findings.end(), std::not_fn(is_unknown));
    result.status = result.has(Kind::crash)     ? Status::crash
                    : result.has(Kind::timeout) ? Status::timeout
                                                : Status::fail;
  } else if (!findings.empty()) {
    result.status = Status::not_modelled;
    result.reason = split(findings.front().evidence, '\n').front();
  } else if (result.judged > 0) {
    result.status = Status::pass;
  } else if (result.sampled) {
    result.status = Status::addresses_only;
    result.reason = "launches and addresses were checked, but no value could be";
  } else {
    result.status = Status::empty;
    result.reason = "the op defines no element of these outputs, so no value was judged";
  }
}

std::string heading_of(Status status) {
  std::string name(name_of(status));
  std::ranges::transform(name, name.begin(), ::toupper);
  return name;
}

void Counts::add(const Result& result) {
  ++counts_.at(static_cast<size_t>(result.status));
  sampled_ += result.sampled ? 1 : 0;
  on_host_ += result.on_host && result.status == Status::pass ? 1 : 0;
  // A worker that died has not said where its work was done.
  const bool is_known = result.status != Status::unsupported && result.status != Status::crash &&
                        result.status != Status::timeout && result.status != Status::skipped;
  if (is_known) (result.on_host ? any_on_host_ : any_off_host_) = true;
}

size_t Counts::all() const { return std::accumulate(counts_.begin(), counts_.end(), size_t{0}); }

size_t Counts::problems() const {
  return of(Status::fail) + of(Status::crash) + of(Status::timeout) + of(Status::xpass);
}

size_t Counts::ran() const { return tried() - of(Status::unsupported) - of(Status::not_modelled); }

std::string Counts::text() const {
  std::vector<std::string> parts;
  const auto show = [&](size_t count, std::string_view name) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name));
  };
  show(of(Status::pass) - on_host_, "pass");
  show(on_host_, "pass on the host");
  for (size_t i = 1; i < counts_.size(); ++i) {
    const auto status = static_cast<Status>(i);
    show(of(status), status == Status::addresses_only ? "addresses only"
                     : status == Status::not_modelled ? "not modelled"
                                                      : name_of(status));
  }
  return (parts.empty() ? "none run" : join(parts, ", ")) +
         (sampled_ > 0 ? fmt::format(" ({} sampled)", sampled_) : "");
}

void add_list(std::vector<std::string>& phrases, const std::string& what,
              std::vector<std::string> items, size_t most) {
  if (items.empty()) return;
  const size_t more = items.size() > most + 1 ? items.size() - most : 0;
  items.resize(items.size() - more);
  phrases.push_back(fmt::format("{}: {}{}", what, join(items, ", "),
                                more > 0 ? fmt::format(" and {} more", more) : ""));
}

Verdict conclude(const Counts& counts, const Circumstances& circumstances) {
  const auto& [stale, is_finished, missing, untested, subject, remarks, empty_will_do] =
      circumstances;
  std::vector<std::string> parts = missing;
  parts.push_back(counts.text() + (stale > 0 ? fmt::format(", {} stale expectations", stale) : ""));
  if (!subject.empty()) parts.push_back(subject);
  parts.insert(parts.end(), remarks.begin(), remarks.end());
  const auto headed = [&](ExitStatus status, const std::string& heading) {
    return Verdict{status, heading + ": " + join(parts, "; ")};
  };
  if (counts.problems() > 0 || stale > 0) return headed(kDoesNotConform, "FAIL");
  if (!is_finished) return headed(kNothingTested, "INCOMPLETE");
  if (!untested.empty())
    return headed(kNothingTested, "NOTHING WAS TESTED on " + join(untested, ", "));
  if (!counts.is_tested(empty_will_do)) return headed(kNothingTested, "NOTHING WAS TESTED");
  return missing.empty() ? headed(kConforms, "PASS") : headed(kNothingTested, "INCOMPLETE");
}

ExitStatus worst_of(ExitStatus a, ExitStatus b) {
  return a == kDoesNotConform || b == kDoesNotConform ? kDoesNotConform : std::max(a, b);
}

}  // namespace kcts
