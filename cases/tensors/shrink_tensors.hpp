#pragma once

#include "cases/search/shrink.hpp"

namespace kcts {

/// Where a failure showed: an output's shape, and the position of an element that was wrong.
struct Whereabouts {
  Shape shape;
  Shape position;
};

/// As `shrink`, for a case of real tensors: fewer members, rows and columns, and then plain values.
/// `seen` tells of the latest failure, so that the search can start there. It may be empty.
Shrunk shrink_tensors(const Case& failing, const std::function<bool(const Case&)>& still_fails,
                      const std::function<bool()>& give_up, const Whereabouts& seen);

}  // namespace kcts
