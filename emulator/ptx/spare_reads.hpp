// Where a Triton program has more threads than elements, the spare threads load copies and compute
// with them, and a guard keeps them from storing. So an update in place races with their reads, to
// no effect. Such a race counts only once its thread runs something that the read could change.
#pragma once

#include <map>
#include <vector>

#include "emulator/checks/races.hpp"
#include "emulator/ptx/registers.hpp"
#include "emulator/ptx/syntax.hpp"

namespace kcts::emu::ptx {

/// A kernel's statements that do more than set registers, and which loads each depends on.
class Effects {
 public:
  struct Dependent {
    size_t effect;
    bool is_across_lanes;  // the value reaches it only by a shuffle or the like
  };

  explicit Effects(const Function& kernel);

  [[nodiscard]] size_t count() const { return numbers_.size(); }
  [[nodiscard]] std::optional<size_t> index_of(const Statement& statement) const;
  /// Null unless the statement with this number is one of the kernel's own loads.
  const std::vector<Dependent>* dependents_of(size_t number);

 private:
  const Function& kernel_;
  std::vector<uint32_t> numbers_;  // of the statements, in the module
  std::map<size_t, std::vector<Dependent>> dependents_;
};

/// What one warp's lanes have run, and the races of their reads that do not count yet.
class SpareReads {
 public:
  void begin(const Effects& effects);
  void note_effect(size_t index, Mask lanes) { lanes_at_effect_[index] |= lanes; }
  void weigh(const std::vector<Effects::Dependent>& dependents, RaceCheck::RacingRead read);
  void report_what_counts();

 private:
  struct Doubt {
    const std::vector<Effects::Dependent>* dependents;
    RaceCheck::RacingRead read;
  };

  [[nodiscard]] bool counts(const Doubt& doubt) const;

  std::vector<Mask> lanes_at_effect_;
  std::map<std::tuple<const void*, int, bool>, Doubt> doubts_;
};

}  // namespace kcts::emu::ptx
