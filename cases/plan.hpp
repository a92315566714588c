#pragma once

#include "cases/constraints.hpp"
#include "cases/draw.hpp"

namespace kcts {

enum class Tier : uint8_t { smoke, gate, bringup };
inline const std::vector<std::string> kTierNames = {"smoke", "gate", "bringup"};

/// How much a target can take on.
enum class Capacity : uint8_t { emulator, cpu, gpu };

struct Plan {
  Tier tier = Tier::smoke;
  uint64_t seed = 0;
  Index drawn = 0;       // how many cases to draw for each op; 0 means the tier's number
  Index most_bytes = 0;  // large cases with more bytes of tensors are left out; 0 means no limit
  std::vector<Case> saved = {};  // a user's own corpus
};

/// An op's cases in the order in which they run: the corpus, drawn cases, then large ones.
std::vector<Case> planned_cases(const std::string& op, const Plan& plan, Capacity capacity,
                                const Traits& traits, const Constraints& constraints = {});

/// What `kcts bench` times: the op's lines of benchmarks.txt, or else a model's shape.
std::vector<Case> benchmark_cases(const std::string& op);

}  // namespace kcts
