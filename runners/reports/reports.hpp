#pragma once

#include <span>

#include "runners/results/summary.hpp"

namespace kcts {

/// One page that needs nothing else: no script, and nothing from the network.
std::string html_report(std::span<const Summary> runs);
std::string junit_report(std::span<const Summary> runs);
std::string markdown_report(std::span<const Summary> runs);

}  // namespace kcts
