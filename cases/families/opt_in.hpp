#pragma once

#include <algorithm>

#include "support/registry.hpp"

namespace kcts {

/// The attributes that an op gained after its release. An implementation cannot decline what it has
/// never heard of, so they keep their defaults unless its constraints name other values.
struct OptIn {
  std::string name;  // the op's
  std::vector<std::string> attributes;
};

inline bool is_opt_in(const std::string& op, const std::string& field) {
  const auto found = registry<OptIn>().find(op);
  return found != registry<OptIn>().end() &&
         std::ranges::count(found->second.attributes, field) > 0;
}

}  // namespace kcts
