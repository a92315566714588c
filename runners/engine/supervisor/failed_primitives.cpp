#include "runners/engine/supervisor/failed_primitives.hpp"

#include <algorithm>

#include "runners/results/symptoms.hpp"

namespace kcts {

FailedPrimitives::FailedPrimitives(std::span<const Summary> runs) {
  for (const Summary& run : runs) {
    for (const auto& entry : run.problems) {
      const Record& first = entry.second.samples.begin()->second;
      if (first.result.primitive.empty() || !is_failure(first.result.status)) continue;
      Failed& failed = failed_[{first.target, first.result.primitive}];
      failed.count += entry.second.count;
      failed.kinds.insert(first.result.findings.front().kind);
      failed.examples.push_back(&first);
    }
  }
}

std::vector<std::string> FailedPrimitives::used_by(const Record& failure) const {
  if (!is_failure(failure.result.status)) return {};
  const Kind kind = failure.result.findings.front().kind;
  // A refused launch and a wrong result cannot cause each other.
  const auto can_cause = [&](Kind own) {
    return own == kind || (!about_limits(own) && !about_limits(kind));
  };
  std::vector<std::string> names = failure.result.uses;
  std::erase_if(names, [&](const std::string& name) {
    const auto found = failed_.find({failure.target, name});
    return found == failed_.end() || std::ranges::none_of(found->second.kinds, can_cause);
  });
  return names;
}

bool FailedPrimitives::is_root(const std::string& target, const std::string& primitive) const {
  return std::ranges::any_of(failed_.at({target, primitive}).examples,
                             [&](const Record* test) { return used_by(*test).empty(); });
}

std::string FailedPrimitives::to_blame_for(const Record& failure) const {
  std::vector<std::string> suspects = used_by(failure);
  for (size_t i = 0; i < suspects.size(); ++i) {
    for (const Record* test : failed_.at({failure.target, suspects[i]}).examples) {
      for (const std::string& name : used_by(*test)) {
        if (std::ranges::count(suspects, name) == 0) suspects.push_back(name);
      }
    }
  }
  std::erase_if(suspects, [&](const std::string& name) { return !is_root(failure.target, name); });
  if (suspects.empty()) return is_failure(failure.result.status) ? failure.result.primitive : "";
  return std::ranges::max(suspects, {}, [&](const std::string& name) {
    return failed_.at({failure.target, name}).count;
  });
}

}  // namespace kcts
