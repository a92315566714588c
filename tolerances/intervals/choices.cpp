// A choice of the largest scores. Where their intervals overlap, either outcome is right.
#include <algorithm>
#include <set>

#include "tolerances/intervals/forms.hpp"

namespace kcts {
namespace {

/// One row's scores, and those of its groups.
class Contest {
 public:
  Contest(const TopChoice& choice, const std::function<Interval(Index)>& score, Index row)
      : size_(choice.width / choice.groups), kept_(choice.kept_groups) {
    for (Index i = 0; i < choice.width; ++i) scores_.push_back(score(row * choice.width + i));
    for (auto first = scores_.begin(); first != scores_.end(); first += size_) {
      Interval best = {-kInfinite, -kInfinite};
      Interval second = best;
      for (const Interval& one : std::span(first, first + size_)) {
        second = larger(second, -larger(-best, -one));
        best = larger(best, one);
      }
      groups_.push_back(choice.adds_two ? best + second : best);
    }
  }

  /// A NaN has no rank, so then any distinct places will do.
  [[nodiscard]] bool is_open() const {
    return std::ranges::any_of(scores_, &Interval::has_nan) ||
           std::ranges::any_of(groups_, &Interval::has_nan);
  }

  /// Whether the scores can have values for which these distinct places win.
  [[nodiscard]] bool can_win(const std::set<Index>& places) const {
    double worst = kInfinite;
    std::vector<bool> is_used(groups_.size());
    for (const Index place : places) {
      worst = std::min(worst, scores_[place].high);
      is_used[place / size_] = true;
    }
    // A group that was kept can have no better score left in it.
    std::vector<bool> may_be_kept(groups_.size(), true);
    for (Index i = 0; i < std::ssize(scores_); ++i) {
      if (!places.contains(i) && scores_[i].low > worst) may_be_kept[i / size_] = false;
    }
    // Some cut parts the kept groups from the others, and it can be raised to a group's top.
    return std::ranges::any_of(groups_, [&](const Interval& cut) {
      Index must = 0;
      Index may = 0;
      for (size_t g = 0; g < groups_.size(); ++g) {
        const bool is_possible = may_be_kept[g] && groups_[g].high >= cut.high;
        const bool is_needed = is_used[g] || groups_[g].low > cut.high;
        if (is_needed && !is_possible) return false;
        must += is_needed ? 1 : 0;
        may += is_possible ? 1 : 0;
      }
      return must <= kept_ && kept_ <= may;
    });
  }

  /// With groups, a low score may win if the better ones are in groups that lose.
  [[nodiscard]] bool can_be_among(Index place, Index k) const {
    const auto first = scores_.begin() + place / size_ * size_;
    const auto beats = [](const Interval& one) {
      return [top = one.high](const Interval& other) { return other.low > top; };
    };
    return std::count_if(first, first + size_, beats(scores_[place])) < k &&
           std::ranges::count_if(groups_, beats(groups_[place / size_])) < kept_;
  }

 private:
  Index size_;
  Index kept_;
  std::vector<Interval> scores_;
  std::vector<Interval> groups_;
};

Interval only(Index place) { return Interval::point(static_cast<double>(place)); }

/// A bit for each of a row's entries that is right.
uint64_t right_entries(const TopChoice& choice, const Tensor& chosen, const Contest& contest,
                       Index row) {
  uint64_t right = 0;
  std::set<Index> places;
  for (Index i = 0; i < choice.k; ++i) {
    const Index place = chosen.integer(row * choice.k + i);
    if (place >= 0 && place < choice.width && places.insert(place).second &&
        (contest.is_open() || contest.can_be_among(place, choice.k))) {
      right |= uint64_t{1} << i;
    }
  }
  const bool fails_as_a_whole =
      std::popcount(right) == choice.k && !contest.is_open() && !contest.can_win(places);
  return fails_as_a_whole ? 0 : right;
}

}  // namespace

Enclosure enclose(const TopChoice& choice) {
  const auto contest = [choice, score = intervals_of(choice.scores)](Index row) {
    return Contest(choice, score, row);
  };
  if (!choice.chosen) {
    return {[=](Index i) {
      const Contest of_row = contest(i / choice.k);
      if (of_row.is_open()) return IntervalSet{hull(only(0), only(choice.width - 1))};
      IntervalSet all;
      for (Index place = 0; place < choice.width; ++place) {
        if (of_row.can_be_among(place, choice.k)) all.push_back(only(place));
      }
      return all;
    }};
  }
  const auto right = memoized(choice.rows, [=, chosen = *choice.chosen](Index row) {
    return right_entries(choice, chosen, contest(row), row);
  });
  const auto of = [right, k = choice.k, chosen = *choice.chosen](Index i) {
    return (right(i / k) >> i % k & 1) != 0 ? IntervalSet{only(chosen.integer(i))} : IntervalSet();
  };
  return {.of = of, .is_complete = true};
}

}  // namespace kcts
