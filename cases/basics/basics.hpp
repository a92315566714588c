// The basics tier: ops that each test one primitive of a GPU, with the suite's own kernels.
#pragma once

#include "cases/families/case_space.hpp"

namespace kcts {

/// In the order in which they run, from those that rely on least.
const Names& basic_ops();
bool is_basic(const std::string& op);

CaseSpace basic_space(const std::string& op);
/// Those that the chip can run.
std::vector<Case> basic_cases(const std::string& op, const Traits& chip, uint64_t seed);
/// Why the chip cannot run this call. Empty if it can, or if the op is not of this tier.
std::string lacking_for(const std::string& op, const Attributes& attributes, const Traits& chip);

/// What a case of this tier tests, such as "shuffle". Empty for any other case.
std::string primitive_of(const Case& c);
/// The other primitives on which the suite's kernels rely for any case. `kernels` are those that
/// were launched; if there are none, all of the op's count.
Names primitives_used(const Case& c, const Traits& chip, const Names& kernels);

}  // namespace kcts
