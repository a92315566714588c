#pragma once

#include <functional>
#include <vector>

/// A shape of control flow. A wave of 64 lanes goes through it, and each adds up what its votes
/// give.
struct Shape {
  const char* name;
  std::vector<int> (*run)();
  /// What a lane gets in lockstep.
  std::function<int(int lane)> expected;
};

std::vector<Shape> shapes();
