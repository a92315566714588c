#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// Refuses a list that falls, or that leaves [0, limit], naming the element. Only generators make
/// lists with the promise of `known_below`, and theirs rise, so those are not read.
void require_rising(const Tensor& list, const std::string& name, Index limit);

/// A checked list of complete offsets: 0, and then the end of each segment.
class Offsets {
 public:
  Offsets(const Call& call, const std::string& name, Index limit);

  [[nodiscard]] DType dtype() const { return list_.dtype(); }
  [[nodiscard]] Index segments() const { return list_.size() - 1; }
  [[nodiscard]] Index first(Index segment) const { return list_.integer(segment); }
  [[nodiscard]] Index length(Index segment) const { return first(segment + 1) - first(segment); }
  [[nodiscard]] Index total() const { return first(segments()); }
  [[nodiscard]] Index longest() const;

  struct Place {
    Index segment;  // `segments()` for a position past the last offset
    Index within;
  };
  [[nodiscard]] Place place_of(Index position) const;

 private:
  Tensor list_;
};

/// An entry of a list of sizes. Refuses one that no tensor can have, naming the element.
Index size_at(const Call& call, const std::string& name, Index entry);

/// The one number of an optional input, which is refused likewise.
std::optional<Index> optional_size(const Call& call, const std::string& name);

}  // namespace kcts
