#pragma once

#include "cases/text/case.hpp"

namespace kcts {

/// Among an edge's pins, the length of the op's lists.
inline const std::string kMembers = "members";
/// Among an edge's pins, that the case is as Draw::is_aligned says.
inline const std::string kAligned = "aligned";

/// A situation that the gate tier aims a case at. Runs report those that no case reached.
struct Edge {
  using Test = std::function<bool(const Case&)>;

  /// `pins` are the fields of the case that aims at it, as in case text. Without a `test`, only a
  /// case that has them all reaches it.
  Edge(std::string name, const std::string& pins, Test test = nullptr);

  std::string name;
  Settings pins;
  Test reached_by;
  bool in_smoke = false;
  bool is_own = false;  // it leads to a path of its own through most kernels
  /// Those of the pins that an implementation must declare, or no case is aimed here.
  Settings opt_ins;
};

using Edges = std::vector<Edge>;

/// Each value of each field, the sizes at which waves and blocks end, and the family's own.
const Edges& edges_of_family(const std::string& op);

}  // namespace kcts
