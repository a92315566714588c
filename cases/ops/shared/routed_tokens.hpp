// The cases of moe_align and moe_permute: which experts each token goes to.
#pragma once

#include "cases/families/family.hpp"

namespace kcts::routed_tokens {

/// Adds `topk_ids`, and if the case has one, a map that leads to `local_experts`.
void build(const Case& c, Problem& problem, Index local_experts);

/// The fields, samples and edges that the two ops share.
Family family(const std::string& name, void (*build)(const Case&, Problem&));

}  // namespace kcts::routed_tokens
