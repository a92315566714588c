#include "runners/engine/supervisor/reach.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace kcts {

std::vector<size_t> ReachedFunction::jobs_at(uint32_t instruction) const {
  std::vector<size_t> numbers;
  for (const auto& [number, stretches] : by_job) {
    if ((std::ranges::upper_bound(stretches, instruction) - stretches.begin()) % 2 == 1)
      numbers.push_back(number);
  }
  return numbers;
}

Reach::Reach(Crew& crew, std::vector<Job> all_jobs) : jobs(std::move(all_jobs)) {
  std::mutex recording;
  crew.share(jobs.size(), [&](Crew::Hand& hand, size_t number) {
    const Target& target = jobs[number].target;
    std::map<uint64_t, emu::Stretches> reached;
    const auto take = [&](emu::Survey& survey) {
      const std::scoped_lock lock(recording);
      kernels.insert(survey.kernels.begin(), survey.kernels.end());
      for (emu::FunctionMap& map : survey.functions) {
        const auto key = std::pair(target.text(), map.key);
        std::vector<uint8_t> none(map.instructions.size());
        functions.try_emplace(key, ReachedFunction{target, std::move(map), std::move(none), {}});
      }
      reached = std::move(survey.reached);
    };
    Result result =
        hand.on(target).run(jobs[number].c, {.experiment = {true, {}}, .on_survey = take});
    const std::scoped_lock lock(recording);
    if (is_failure(result.status) || result.status == Status::not_modelled)
      return void(left_out[number] = std::move(result));
    if (!has_run(result.status)) return;
    ran_source |= result.ran.starts_with("source");
    for (auto& [key, stretches] : reached) {
      ReachedFunction& function = functions.at({target.text(), key});
      uint8_t* marks = function.is_reached.data();
      for (size_t i = 0; i < stretches.size(); i += 2)
        std::memset(marks + stretches[i], 1, stretches[i + 1] - stretches[i]);
      function.by_job[number] = std::move(stretches);
    }
  });
}

std::set<emu::SourceLine> Reach::lines_not_reached() const {
  std::set<emu::SourceLine> lines;
  std::set<emu::SourceLine> reached;
  for (const auto& [key, function] : functions) {
    const emu::FunctionMap& map = function.map;
    std::vector<bool> has_run(map.lines.size());
    for (size_t i = 0; i < map.instructions.size(); ++i) {
      if (function.is_reached[i] != 0) has_run[map.instructions[i].line] = true;
    }
    for (size_t i = 0; i < map.lines.size(); ++i)
      (has_run[i] ? reached : lines).insert(map.lines[i].begin(), map.lines[i].end());
  }
  std::erase_if(lines, [&](const emu::SourceLine& line) { return reached.contains(line); });
  return lines;
}

std::set<std::string> Reach::kernels_not_launched() const {
  std::set<std::string> names = kernels;
  for (const auto& entry : functions) names.erase(entry.second.map.name);
  return names;
}

}  // namespace kcts
