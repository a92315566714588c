#include "runners/engine/supervisor/expectations.hpp"

#include <algorithm>

#include "cases/tensors/given.hpp"
#include "runners/results/verdict.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// A job that the waiver covers has one of these among the keys that `covering` looks up.
std::vector<std::string> index_keys(const Waiver& waiver) {
  if (!waiver.cases.empty() && std::ranges::none_of(waiver.cases, is_glob)) return waiver.cases;
  // A number is shared by fewer cases than a choice.
  const Condition* rarest = nullptr;
  for (const Condition& condition : waiver.conditions) {
    if (condition.globs.empty() || std::ranges::any_of(condition.globs, is_glob)) continue;
    if (rarest == nullptr || std::isdigit(condition.globs[0][0]) != 0) rarest = &condition;
  }
  if (rarest == nullptr) return {is_glob(waiver.op) ? "*" : waiver.op};
  std::vector<std::string> keys;
  for (const std::string& value : rarest->globs) keys.push_back(rarest->field + "=" + value);
  return keys;
}

/// Two waivers may share a finding between them, where one output shows two known bugs.
bool is_excused(const Finding& finding, std::vector<const Waiver*> waivers) {
  std::erase_if(waivers, [&](const Waiver* waiver) { return !waiver->is_of_kind(finding); });
  std::set<std::string> symptoms = symptoms_of(finding);
  if (symptoms.empty()) symptoms = {""};
  return std::ranges::all_of(symptoms, [&](const std::string& symptom) {
    return std::ranges::any_of(waivers,
                               [&](const Waiver* waiver) { return waiver->names(symptom); });
  });
}

bool shows(const Result& result, const Waiver& waiver) {
  return std::ranges::any_of(result.findings, [&](const Finding& finding) {
    return waiver.is_of_kind(finding) &&
           (waiver.symptoms.empty() ||
            std::ranges::any_of(symptoms_of(finding),
                                [&](const std::string& symptom) { return waiver.names(symptom); }));
  });
}

std::string why_stale(const Waiver& waiver, const Result& result) {
  const std::string what = result.status == Status::pass ? "passes"
                           : is_failure(result.status)
                               ? "fails in another way"
                               : fmt::format("is {} ({})", name_of(result.status), result.reason);
  return fmt::format("{} is stale, as this case {}: {}", waiver.position, what, waiver.reason);
}

}  // namespace

Expectations::Expectations(const std::vector<std::string>& paths, const WaiverScope& scope) {
  for (const std::string& path : paths) {
    for (Waiver& waiver : read_waivers(path, scope)) {
      for (const std::string& key : index_keys(waiver)) index_.emplace(key, waivers_.size());
      if (const std::optional<Case>& witness = waiver.witness)
        index_.emplace(witness->text(), waivers_.size());
      waivers_.push_back(std::move(waiver));
    }
  }
}

std::vector<const Waiver*> Expectations::covering(const Job& job) const {
  if (waivers_.empty()) return {};
  const std::string text = job.c.text();
  std::vector<std::string> keys = {text, job.c.op(), "*"};
  for (const auto& [field, value] : job.c.all()) keys.push_back(fmt::format("{}={}", field, value));
  std::set<const Waiver*> found;
  for (const std::string& key : keys) {
    for (auto [entry, end] = index_.equal_range(key); entry != end; ++entry) {
      if (waivers_[entry->second].covers(job, text)) found.insert(&waivers_[entry->second]);
    }
  }
  return {found.begin(), found.end()};
}

void Expectations::apply(const Job& job, Result& result) const {
  std::vector<const Waiver*> waivers = covering(job);
  std::erase_if(waivers,
                [&](const Waiver* w) { return w->is_intermittent && !result.intermittent; });
  if (waivers.empty()) return;
  if (is_failure(result.status)) {
    std::vector<Finding> unexcused = result.findings;
    std::erase_if(unexcused, [&](const Finding& finding) { return is_excused(finding, waivers); });
    if (std::ranges::any_of(unexcused,
                            [](const Finding& f) { return f.kind != Kind::not_modelled; })) {
      result.findings = unexcused;
      return settle(result);
    }
  }
  for (const Waiver* waiver : waivers) {
    const bool had_to_fail =
        waiver->is_witness(job) || (waiver->must_fail && result.status == Status::pass);
    if (!had_to_fail || shows(result, *waiver)) continue;
    result.reason = why_stale(*waiver, result);
    result.status = Status::xpass;
    result.findings.clear();
    result.map.reset();
    return;
  }
  if (!is_failure(result.status)) return;
  const auto cause =
      std::ranges::find_if(waivers, [&](const Waiver* w) { return shows(result, *w); });
  result.status = Status::xfail;
  result.reason = (cause == waivers.end() ? waivers.front() : *cause)->reason;
  result.map.reset();
}

std::vector<Case> Expectations::witnesses(const Target& target) const {
  std::vector<Case> cases;
  for (const Waiver& waiver : waivers_) {
    if (waiver.witness && are_tensors_given(*waiver.witness) &&
        matches_glob(waiver.target, target.text()))
      cases.push_back(*waiver.witness);
  }
  return cases;
}

uint64_t Expectations::digest() const {
  uint64_t digest = 0;
  for (const Waiver& w : waivers_) {
    digest = stream_key(digest, fmt::format("{} {} {} {} {} {} {} {}", w.must_fail, w.op, w.target,
                                            join(w.cases, " "),
                                            join({w.exceptions.begin(), w.exceptions.end()}, " "),
                                            w.kind ? name_of(*w.kind) : "", join(w.symptoms, "\n"),
                                            w.witness ? w.witness->text() : ""));
    if (w.is_intermittent) digest = stream_key(digest, "intermittent");
    for (const Condition& condition : w.conditions) digest = stream_key(digest, condition.text());
  }
  return digest;
}

void Expectations::Census::see(const Job& job) {
  examples_.try_emplace({job.c.op(), job.target.text()}, job);
  for (const Waiver* waiver : all_.covering(job)) matched_.insert(waiver);
}

std::vector<const Waiver*> Expectations::Census::without_witness() const {
  std::vector<const Waiver*> found;
  for (const Waiver& waiver : all_.waivers_) {
    const auto is_in_scope = [&](const auto& example) {
      // A pattern that starts with an op's name is for that op.
      const auto may_be_of_op = [&](const std::string& glob) {
        const std::string op = glob.substr(0, glob.find(':'));
        return is_glob(op) || op == example.first.first;
      };
      return waiver.is_for(example.second) &&
             (waiver.cases.empty() || std::ranges::any_of(waiver.cases, may_be_of_op));
    };
    if (!waiver.witness && std::ranges::any_of(examples_, is_in_scope)) found.push_back(&waiver);
  }
  return found;
}

std::vector<std::string> Expectations::Census::unmatched() const {
  std::vector<std::string> lines;
  for (const Waiver* waiver : without_witness()) {
    if (waiver->must_fail && !matched_.contains(waiver))
      lines.push_back(fmt::format("{} matches no case: {}", waiver->position, waiver->reason));
  }
  return lines;
}

}  // namespace kcts
