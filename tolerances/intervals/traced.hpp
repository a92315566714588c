// What the judge needs of an output of a user's reference. tolerances/traces computes it.
#pragma once

#include "tolerances/intervals/interval.hpp"

namespace kcts {

/// What a look at some of the output's elements has shown. Merge pieces in a fixed order.
struct Screening {
  /// The elements that are not in their intervals, with their bits.
  std::vector<std::pair<Index, Bits>> outside;
  Index seen = 0;
  /// Those for which a grossly wrong value would pass too.
  Index loose = 0;
  /// The same, but because a choice is open.
  Index undecided = 0;
  /// The loose ones that are in fact far from the reference's value.
  Index astray = 0;
  bool is_plainly_astray = false;  // many in a row are, or one is not finite
  std::optional<Index> example;    // a loose or undecided one

  void merge(const Screening& later);
  [[nodiscard]] bool is_weak() const;
};

class TracedValues {
 public:
  TracedValues() = default;
  TracedValues(const TracedValues&) = delete;
  TracedValues& operator=(const TracedValues&) = delete;
  virtual ~TracedValues() = default;

  /// In f64.
  [[nodiscard]] virtual double value(Index element) const = 0;
  /// Before the last rounding.
  [[nodiscard]] virtual Interval interval(Index element) const = 0;
  /// Computes, on all threads, what many elements share. Only for a call that is judged whole.
  virtual void prepare() const = 0;
  /// The elements' bits lie side by side at `got`.
  virtual void screen(Slice slice, DType dtype, const std::byte* got,
                      Screening& screening) const = 0;
  /// Names the step that adds most to the interval's width. Empty if it has none.
  [[nodiscard]] virtual std::string blame(Index element) const = 0;
};

}  // namespace kcts
