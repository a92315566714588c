#pragma once

#include "tolerances/intervals/traced.hpp"
#include "tolerances/traces/graph.hpp"

namespace kcts::traces {

/// One of the graph's wanted steps. `is_whole` says that all its elements will be judged.
std::shared_ptr<const TracedValues> traced_output(std::shared_ptr<const Graph> graph, Index step,
                                                  bool is_whole);

}  // namespace kcts::traces
