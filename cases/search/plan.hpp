#pragma once

#include <unordered_set>

#include "cases/families/family.hpp"
#include "cases/search/constraints.hpp"

namespace kcts {

enum class Tier : uint8_t { smoke, gate, bringup, basics };
inline const std::vector<std::string> kTierNames = {"smoke", "gate", "bringup", "basics"};

Tier parse_tier(const std::string& name);

/// How much a target can take on.
enum class Capacity : uint8_t { emulator, cpu, gpu };

struct Plan {
  Tier tier = Tier::smoke;
  uint64_t seed = 0;
  Index drawn = 0;       // how many cases to draw for each op; 0 means the tier's number
  Index most_bytes = 0;  // large cases with more bytes of tensors are left out; 0 means no limit
  std::vector<Case> saved = {};  // a user's own corpus
  bool with_basics = false;      // the basics tier comes before `tier`

  /// Whether the basics tier was named, so that a run without it would not be what was asked for.
  [[nodiscard]] bool asks_for_basics() const { return with_basics || tier == Tier::basics; }
  [[nodiscard]] bool has_basics() const { return asks_for_basics() || tier == Tier::bringup; }
};

/// The plan's ops that match any of `globs`, in the order in which they run. Those of the basics
/// tier come first. Refuses a glob that matches none.
std::vector<std::string> planned_ops(const Plan& plan, const std::vector<std::string>& globs = {});

/// How many cases a tier draws for each op, unless the op's edges need more.
Index drawn_by(Tier tier);

/// An op's endless sequence of drawn cases. Every second one aims at an edge, while there are any.
class DrawnCases {
 public:
  DrawnCases(std::string op, Tier tier, uint64_t seed, Traits traits, Constraints constraints);

  [[nodiscard]] Case at(Index number) const;
  /// Null if that case aims at no edge.
  [[nodiscard]] const Edge* aim_of(Index number) const;
  /// This many reach every edge of the tier.
  [[nodiscard]] Index enough() const { return std::max(drawn_by(tier_), 2 * std::ssize(aims_)); }

 private:
  [[nodiscard]] Case aimed_at(const Edge& edge, Index number, Wish wish) const;

  std::string op_;
  Tier tier_;
  uint64_t seed_;
  Traits traits_;
  Constraints constraints_;
  std::vector<const Edge*> aims_;
};

/// An op's cases in the order in which they run: the corpus, drawn cases, then large ones. Each is
/// drawn as it is asked for, and none comes twice. An op of the basics tier has a list in place of
/// drawn and large cases.
class CaseStream {
 public:
  CaseStream(std::string op, const Plan& plan, Capacity capacity, const Traits& traits,
             const Constraints& constraints = {});

  /// Only the op's cases among `saved`.
  CaseStream(std::string op, const std::vector<Case>& saved);

  [[nodiscard]] const std::string& op() const { return op_; }
  std::optional<Case> next();
  /// It gives no more cases than this.
  [[nodiscard]] Index most() const { return std::ssize(saved_) + draws_ + std::ssize(large_); }
  /// The large cases that `most_bytes` leaves out.
  [[nodiscard]] Index too_large() const { return too_large_; }

 private:
  void add_saved(const std::vector<Case>& cases);
  void add_large(const Plan& plan, Capacity capacity, const Constraints& constraints);
  void add_far(const Plan& plan, const Constraints& constraints);
  [[nodiscard]] Case at(Index place) const;

  std::string op_;
  std::vector<Case> saved_;
  DrawnCases drawn_;
  Index draws_ = 0;
  std::vector<Case> large_;
  Index too_large_ = 0;
  Index place_ = 0;
  std::unordered_set<uint64_t> seen_;
};

/// The whole of a stream.
std::vector<Case> planned_cases(const std::string& op, const Plan& plan, Capacity capacity,
                                const Traits& traits, const Constraints& constraints = {});

/// What `kcts bench` times: the op's lines of benchmarks.txt, or else a large case, if it has any.
std::vector<Case> benchmark_cases(const std::string& op);

}  // namespace kcts
