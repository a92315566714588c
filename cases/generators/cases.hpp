#pragma once

#include "cases/families/draw.hpp"

namespace kcts {

namespace gen {
/// Valid cases of an op, which shrink to simpler valid ones. Fails if none reaches the wish's edge.
rc::Gen<Case> cases(const std::string& op, const Wish& wish);
}  // namespace gen

/// Case number `index` of an op's endless sequence for `seed`. If the wish's edge cannot be
/// reached, it is any case.
Case draw_case(const std::string& op, uint64_t seed, Index index, const Wish& wish);

}  // namespace kcts
