#pragma once

#include "runners/results/cause.hpp"

namespace kcts {

/// One page that needs nothing else: no script, and nothing from the network.
std::string html_report(const Reported& reported);
std::string junit_report(const Reported& reported);
std::string markdown_report(const Reported& reported);

}  // namespace kcts
