#pragma once

#include "tolerances/traces/node.hpp"

namespace kcts::traces {

/// Names the step that adds most to the width of an element's interval, and its share of it. Empty
/// if the interval has no width.
std::string blame_for(const Node& node, Index element);

}  // namespace kcts::traces
