// Whether the limits on an output are tight enough for a pass to mean anything.
#pragma once

#include "tolerances/judge/aggregate.hpp"

namespace kcts {

class Power {
 public:
  /// What the elements of one part have shown so far.
  struct Marks {
    uint8_t rejected = 0;  // a bit for each damage
    uint8_t attempts = 0;  // with the statistical limit, which is costly
  };

  /// The running result for a piece of the output.
  class Tally {
   public:
    Marks& marks_of(Index part);
    void merge(const Tally& later);

   private:
    friend Power;
    static constexpr Index kPage = 256;

    /// The elements whose limits seem the widest for their size.
    struct Suspect {
      double width;
      Index element;

      auto operator<=>(const Suspect&) const = default;
    };

    [[nodiscard]] bool would_keep(double width) const;
    void keep(const Suspect& suspect);

    std::map<Index, std::array<Marks, kPage>> marks_;
    /// By part and damage: an element that the damage changes, and that would still pass.
    std::map<std::pair<Index, int>, Index> passing_;
    std::vector<Suspect> suspects_;  // a heap, with the narrowest on top
    /// The mean size of the terms, and the element, where that is least. Flushing is likeliest
    /// there.
    std::pair<double, Index> faintest_ = {std::numeric_limits<double>::infinity(), 0};
    std::optional<Index> too_wide_;  // of the elements that made use of their limits
    std::optional<Index> overflowed_;
  };

  /// `untouched` is what an element holds if nothing writes it.
  Power(Limits limits, double untouched);

  [[nodiscard]] Index part_of(Index element) const;
  /// Whether `weigh` could learn anything from a sum of this many terms.
  [[nodiscard]] bool cares_for(Index length, const Marks& marks) const {
    return length > longest_safe_ || ((flushes_ || marks.rejected != all_damages_) && length > 0);
  }
  /// `marks` are those of `part` in `tally`.
  void weigh(const Expected& expected, Index part, Marks& marks, Tally& tally) const;

  // `weigh` cannot afford every element's terms. These catch the wrong answers that it misses.

  /// For an element that passes by a limit which its terms widened.
  void note_use_of(const Bound& limit, const Expected& expected, Tally& tally) const;
  /// For a finite sum that passes as NaN or an infinity.
  void note_overflow(const Expected& expected, double value, Tally& tally) const;

  /// Which wrong answer would pass, where, and what would help; empty if none would.
  [[nodiscard]] std::string weakness(const Answer& answer, const Tolerance& tolerance,
                                     const Tally& tally, const std::vector<Sample>& samples) const;

 private:
  [[nodiscard]] double damaged(const Expected& expected, double right, int damage) const;
  void try_damages(const Expected& expected, Index part, Marks& marks, Tally& tally) const;
  void consider_width(const Expected& expected, Tally& tally) const;
  [[nodiscard]] std::string name_of(const Answer& answer, Index part) const;
  [[nodiscard]] std::string weak_part(const Answer& answer, const Tolerance& tolerance,
                                      const Tally& tally) const;
  [[nodiscard]] std::string weak_element(const Answer& answer, const Tolerance& tolerance,
                                         Index element) const;

  Limits limits_;
  double untouched_;
  bool flushes_;
  uint8_t all_damages_;
  Index longest_safe_;  // no sum of up to this many terms has too wide a bound, but for flushing
};

}  // namespace kcts
