#include "emulator/mutants/treatment.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "emulator/machine/host_lock.hpp"

namespace kcts::emu {
namespace {

/// Enough to tell functions apart, and short enough to type.
constexpr int kKeyBits = 48;

struct Laboratory {
  Experiment experiment;
  uint64_t serial = 0;
  std::map<uint64_t, std::vector<uint8_t>> marks;  // by the function's key
  std::set<std::string> kernels;
  Survey untaken;
};

/// Never destroyed, as a program may launch kernels while it exits.
Laboratory& laboratory() {
  static Laboratory& only = *new Laboratory();
  return only;
}

Stretches take_stretches(std::vector<uint8_t>& marks) {
  Stretches stretches;
  uint8_t sought = 1;
  for (auto at = marks.begin(); at != marks.end(); sought ^= 1) {
    at = std::find(at, marks.end(), sought);
    if (at != marks.end() || sought == 0) stretches.push_back(at - marks.begin());
  }
  if (!stretches.empty()) std::ranges::fill(marks, 0);
  return stretches;
}

}  // namespace

void begin_experiment(const Experiment& experiment) {
  const HostLock lock;
  Laboratory& lab = laboratory();
  if (std::exchange(lab.experiment, experiment) != experiment) ++lab.serial;
}

Survey take_survey() {
  const HostLock lock;
  Survey survey = std::exchange(laboratory().untaken, {});
  for (auto& [key, marks] : laboratory().marks) {
    if (Stretches stretches = take_stretches(marks); !stretches.empty())
      survey.reached[key] = std::move(stretches);
  }
  return survey;
}

bool is_experimenting() { return laboratory().experiment != Experiment(); }

bool ExperimentWatch::has_changed() {
  return std::exchange(serial_, laboratory().serial) != laboratory().serial;
}

Treatment treatment_of(const std::string& name, uint64_t code,
                       const std::function<FunctionMap()>& map) {
  Laboratory& lab = laboratory();
  const uint64_t key = stream_key(code, name) >> (64 - kKeyBits);
  Treatment treatment;
  if (lab.experiment.mutant.function == key) treatment.mutant = lab.experiment.mutant;
  if (!lab.experiment.surveys) return treatment;
  const auto [entry, is_new] = lab.marks.try_emplace(key);
  if (is_new) {
    FunctionMap& made = lab.untaken.functions.emplace_back(map());
    made.key = key;
    made.name = readable_name(name);
    entry->second.resize(made.instructions.size());
  }
  treatment.marks = entry->second.data();
  return treatment;
}

void note_kernels(const std::vector<std::string>& names) {
  Laboratory& lab = laboratory();
  if (!lab.experiment.surveys) return;
  for (const std::string& name : names) {
    if (lab.kernels.insert(name).second) lab.untaken.kernels.push_back(readable_name(name));
  }
}

FunctionMap map_of_lines(const InstructionPlaces& places) {
  FunctionMap map;
  std::map<const char*, std::string> paths;
  std::map<InlinedLine, uint32_t> numbers;
  for (const std::vector<SourcePlace>& calls : places) {
    InlinedLine inlined;
    for (const auto& [file, line] : useful_places(calls)) {
      std::string& path = paths[file];
      if (path.empty()) path = source_path(file);
      inlined.push_back({path, line});
    }
    const auto [entry, is_new] = numbers.try_emplace(inlined, map.lines.size());
    if (is_new) map.lines.push_back(inlined);
    map.instructions.emplace_back().line = entry->second;
  }
  return map;
}

}  // namespace kcts::emu
