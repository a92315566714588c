#include "runners/engine/supervisor/tensor_shrinker.hpp"

#include <algorithm>

#include "cases/families/case_space.hpp"
#include "cases/tensors/likeness.hpp"
#include "cases/tensors/shrink_tensors.hpp"
#include "runners/results/symptoms.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// The first wrong element, with which the evidence starts, as in `y[3,0]`.
Whereabouts whereabouts_of(const Result& result) {
  if (!result.map) return {};
  const std::string start = result.map->output + "[";
  for (const Finding& finding : result.findings) {
    if (finding.kind != Kind::wrong_value || !finding.evidence.starts_with(start)) continue;
    Whereabouts seen{result.map->shape, {}};
    const std::string inside = split(finding.evidence.substr(start.size()), ']').front();
    if (inside.empty()) break;
    for (const std::string& word : split(inside, ','))
      seen.position.push_back(parse_integer(word, "a position"));
    return seen;
  }
  return {};
}

/// Each symptom of `seen` is one of `failure`'s, so it is unlikely to be another bug.
bool has_symptoms_of(const Result& seen, const Result& failure) {
  std::set<std::string> known;
  for (const Finding& finding : failure.findings) known.merge(symptoms_of(finding));
  return std::ranges::includes(known, symptoms_of(seen.findings.front()));
}

}  // namespace

TensorShrinker::TensorShrinker(const WorkerSetup& setup, const Expectations& expectations, Job job,
                               const Result& failure, std::chrono::seconds longest)
    : expectations_(expectations),
      job_(std::move(job)),
      sought_(failure),
      // Hangs are hunted with a short limit, and confirmed with the real one.
      timeout_(failure.status == Status::timeout ? setup.timeout / 10 : 0),
      deadline_(std::chrono::steady_clock::now() + longest),
      worker_(setup, job_.target) {}

Result TensorShrinker::run(const Case& c, Request request, int64_t tries) {
  request.threads = measure(c).is_large() ? available_cores() : 1;
  for (;;) {
    Result seen = worker_.run(c, request);
    expectations_.apply({job_.target, c}, seen);
    if (--tries <= 0 || sought_.shows_in(seen) || !has_run(seen.status) || is_late()) return seen;
  }
}

Shrunk TensorShrinker::shrink(Result& result) {
  Whereabouts latest = whereabouts_of(result);
  const auto still_fails = [&](const Case& c) {
    const Result seen = run(c, {.timeout = timeout_}, sought_.tries());
    if (sought_.shows_in(seen)) latest = whereabouts_of(seen);
    return sought_.shows_in(seen);
  };
  Shrunk shrunk = shrink_tensors(job_.c, still_fails, [&] { return is_late(); }, latest);
  if (shrunk.steps == 0) return shrunk;
  Result again = run(shrunk.smallest, {.explain = true}, sought_.tries() > 1 ? kRunsToRecur : 1);
  if (!sought_.shows_in(again)) return {job_.c};
  result = std::move(again);
  return shrunk;
}

std::optional<Case> TensorShrinker::generated_alike(const Case& c, Result& result) {
  if (is_late()) return std::nullopt;
  const Index elements = measure(c).elements;
  const auto is_alike = [&](const Result& seen) {
    return sought_.shows_in(seen) && has_symptoms_of(seen, result);
  };
  const auto fails_alike = [&](const Case& other) {
    return is_alike(run(other, {.timeout = timeout_}, sought_.tries()));
  };
  for (const Case& like : generated_like(c)) {
    if (is_late()) break;
    if (!fails_alike(like)) continue;
    Case smallest = kcts::shrink(like, fails_alike, [&] { return is_late(); }).smallest;
    Result again = run(smallest, {.explain = true}, sought_.tries() > 1 ? kRunsToRecur : 1);
    // An optional input may make it a little larger.
    if (!is_alike(again) || measure(smallest).elements > elements + elements / 4 + 2) break;
    result = std::move(again);
    return smallest;
  }
  return std::nullopt;
}

}  // namespace kcts
