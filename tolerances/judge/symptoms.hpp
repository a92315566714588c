// How a wrong element differs from the right one, in words that a waiver can match.
#pragma once

#include <bitset>
#include <optional>
#include <set>

#include "reference/numbers/formats.hpp"

namespace kcts {

/// The ways in which the elements of one output are wrong.
class Symptoms {
 public:
  void add(DType dtype, Bits want, Bits got);
  void merge(const Symptoms& other) { seen_ |= other.seen_; }
  /// Each as `OUTPUT: WANT -> GOT`.
  [[nodiscard]] std::set<std::string> of(const std::string& output) const;

 private:
  std::bitset<128> seen_;
};

/// `TENSOR: what`, without the index that a list's member has in its name.
std::string symptom(const std::string& tensor, std::string_view what);

/// How many steps between neighbouring values lead from one to the other, if both are finite.
std::optional<uint64_t> ulps_between(DType dtype, Bits a, Bits b);

}  // namespace kcts
