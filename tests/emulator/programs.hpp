#pragma once

#include <vector>

// Each runs a kernel on the selected architecture, and returns what its threads computed.

enum class Exchange : char {
  index,
  up,
  down,
  butterfly,
  ballot_of_thirds,
  active_of_first_five,
  vote
};
std::vector<long long> exchange_lanes(Exchange how, int width);

/// The threads of 4 blocks of 96, in the order in which they ran.
std::vector<int> arrival_order();
std::vector<int> apply_atomics();
std::vector<float> use_halves();
/// Launches with template arguments, namespaces, several shared declarations and three dimensions.
std::vector<int> use_launch_syntax();
