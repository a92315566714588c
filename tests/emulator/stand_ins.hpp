#pragma once

#include <map>
#include <string>

/// What the stand-ins for the vendors' functions give at their edges, on the selected architecture.
std::map<std::string, double> edge_values();

/// Uses stream-ordered memory and events. Returns the architecture's version, as 10 major + minor.
int use_streams_and_events();
