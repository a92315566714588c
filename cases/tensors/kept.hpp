#pragma once

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// The positions along a dimension that a cut keeps. It holds runs, so any size is cheap.
class Kept {
 public:
  struct Run {
    Index first;
    Index end;
  };

  /// None of `size` positions.
  explicit Kept(Index size = 0) : size_(size) {}
  static Kept all(Index size) { return between(size, 0, size); }
  static Kept between(Index size, Index first, Index end);
  /// Reads `+0-3+9`, in which a run includes its last position.
  static Kept parse(const std::string& text, Index size);
  [[nodiscard]] std::string text() const;

  /// Runs are added in rising order. They may overlap, and are clipped to the size.
  void add(Index first, Index end);
  /// Adds `inner` at each position of `outer`, in a row-major matrix that starts at `start`.
  void add_product(const Kept& outer, const Kept& inner, Index start = 0);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index count() const { return before_.back(); }
  [[nodiscard]] bool is_whole() const { return count() == size_; }
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  /// What a position becomes: the number that are kept before it. Those past the end only move up.
  [[nodiscard]] Index rank(Index position) const;
  [[nodiscard]] bool has(Index position) const { return rank(position + 1) > rank(position); }
  /// The position that has this rank.
  [[nodiscard]] Index at(Index rank) const;

  /// Positions [first, end), as a dimension of their own.
  [[nodiscard]] Kept part(Index first, Index end) const;
  [[nodiscard]] Kept inverse() const;
  [[nodiscard]] Kept common(const Kept& other) const;
  /// What is left once `next` has chosen among those that are kept.
  [[nodiscard]] Kept then(const Kept& next) const;

 private:
  /// The number of the first run that ends after `position`.
  [[nodiscard]] size_t run_from(Index position) const;

  Index size_;
  std::vector<Run> runs_;
  std::vector<Index> before_ = {0};  // the count before each run, and after the last
};

}  // namespace kcts
