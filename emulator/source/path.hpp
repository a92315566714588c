#pragma once

#include <cstddef>
#include <cstdint>
#include <kcts/emu/paths.hpp>
#include <vector>

#include "emulator/machine/block.hpp"

namespace kcts::emu {

/// Where a thread is in the source: a level for each call and loop that it is in. Lanes that run in
/// lockstep are together exactly where their paths are the same, and those that are behind go
/// first.
class Path {
 public:
  enum class Rank : uint8_t { behind, ahead, unknown };

  Path() = default;
  Path(Path&&) = default;  // a copy would point into the original
  Path& operator=(Path&&) = default;

  /// `site` tells apart the calls of one statement.
  void enter(uint32_t function, unsigned traits, uint64_t site) {
    if (top_ == last_) [[unlikely]]
      grow();
    const uint64_t above = arrive(site);
    Level& level = *++top_;
    level.above = above;
    level.turn = function;
    level.first_traits = static_cast<uint16_t>(traits);
    reach(0, traits);
  }
  void leave() { --top_; }
  void reach(uint32_t statement, unsigned traits) {
    top_->statement = statement;
    top_->calls = 0;
    top_->traits = static_cast<uint16_t>(traits | (top_->first_traits & kUnordered));
  }
  void repeat() {
    ++top_->turn;
    reach(0, top_->first_traits);
  }
  /// The place of a meeting in this statement: a hash of the path to it.
  uint64_t meet(uint64_t site) { return top_ == levels_.data() ? kUnknown : arrive(site); }

  /// Of two paths whose hashes are known and differ.
  [[nodiscard]] Rank rank_against(const Path& other) const;
  /// Whether this thread is on its way out of a loop in which the other has begun a later
  /// iteration.
  [[nodiscard]] bool leaves_loop_before(const Path& other) const;

 private:
  static constexpr uint64_t kUnknown = Meeting::kUnknownPlace;

  struct Level {
    uint64_t above;  // the hash of the outer levels
    uint64_t site;
    uint32_t turn;  // a loop's iteration, or which function this is
    uint32_t statement;
    uint32_t calls;
    uint16_t traits;
    uint16_t first_traits;
  };

  uint64_t arrive(uint64_t site) {
    if (top_ == levels_.data()) return 1;
    Level& level = *top_;
    ++level.calls;
    level.site = site;
    if (level.above == kUnknown || (level.traits & kUnordered) != 0) return kUnknown;
    const uint64_t call = (level.traits & kBranches) != 0 ? site : level.calls;
    const uint64_t sum = level.above + level.turn * 0xD1342543DE82EF95ULL +
                         level.statement * 0xBF58476D1CE4E5B9ULL + call * 0x94D049BB133111EBULL;
    return ((sum ^ sum >> 32) * 0x9E3779B97F4A7C15ULL) | 1;
  }

  void grow();
  [[nodiscard]] size_t depth() const { return top_ - levels_.data(); }

  std::vector<Level> levels_;  // the first stands for the host, and is not used
  Level* top_ = nullptr;
  Level* last_ = nullptr;
};

}  // namespace kcts::emu
