#pragma once

#include "cases/text/case.hpp"

namespace kcts {

/// Generated cases whose shapes, types and offsets come nearest to those of a case of real tensors,
/// the nearest first, with each fill and pattern of indices.
std::vector<Case> generated_like(const Case& c);

}  // namespace kcts
