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
      sought_(failure, std::chrono::steady_clock::now() + longest),
      // Hangs are hunted with a short limit, and confirmed with the real one.
      timeout_(failure.status == Status::timeout ? setup.timeout / 10 : 0),
      worker_(setup, job_.target) {}

Result TensorShrinker::run(const Case& c, Request request) {
  request.threads = measure(c).is_large() ? available_cores() : 1;
  Result seen = worker_.run(c, request);
  expectations_.apply({job_.target, c}, seen);
  return seen;
}

Result TensorShrinker::look_in(const Case& c) {
  return sought_.look_for([&] { return run(c, {.timeout = timeout_}); });
}

Result TensorShrinker::confirm_in(const Case& c) {
  return sought_.confirm([&] { return run(c, {.explain = true}); });
}

Shrunk TensorShrinker::shrink(Result& result) {
  Whereabouts latest = whereabouts_of(result);
  const auto still_fails = [&](const Case& c) {
    const Result seen = look_in(c);
    if (sought_.shows_in(seen)) latest = whereabouts_of(seen);
    return sought_.shows_in(seen);
  };
  Shrunk shrunk = shrink_tensors(job_.c, still_fails, [&] { return sought_.is_late(); }, latest);
  if (shrunk.steps == 0) return shrunk;
  Result again = confirm_in(shrunk.smallest);
  if (!sought_.shows_in(again)) return {job_.c};
  result = std::move(again);
  return shrunk;
}

std::optional<Case> TensorShrinker::generated_alike(const Case& c, Result& result) {
  if (sought_.is_late()) return std::nullopt;
  const Index elements = measure(c).elements;
  const auto is_alike = [&](const Result& seen) {
    return sought_.shows_in(seen) && has_symptoms_of(seen, result);
  };
  const auto fails_alike = [&](const Case& other) { return is_alike(look_in(other)); };
  for (const Case& like : generated_like(c)) {
    if (sought_.is_late()) break;
    if (!fails_alike(like)) continue;
    Case smallest = kcts::shrink(like, fails_alike, [&] { return sought_.is_late(); }).smallest;
    Result again = confirm_in(smallest);
    // An optional input may make it a little larger.
    if (!is_alike(again) || measure(smallest).elements > elements + elements / 4 + 2) break;
    result = std::move(again);
    return smallest;
  }
  return std::nullopt;
}

}  // namespace kcts
