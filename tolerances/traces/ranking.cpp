// The places of each row's largest elements, the largest first. Where the intervals leave that
// open, it follows the kernel if it can, and otherwise gives every place that could be there.
#include <algorithm>
#include <numeric>

#include "tolerances/traces/nodes.hpp"
#include "tolerances/traces/rules.hpp"

namespace kcts::traces {
namespace {

class Row {
 public:
  Row(std::span<Number> scores, Index k, Ranking ranking)
      : scores_(scores), k_(k), ranking_(ranking) {
    for (Number& score : scores_) {
      if (score.flags == 0) continue;
      // Libraries put NaN first, last, or wherever their comparisons leave it.
      const Interval range =
          score.range().has_nan ? Interval{-kInfinite, kInfinite} : flushable(score);
      score = Number::of(std::isnan(score.value) ? kInfinite : score.value, range);
    }
  }

  /// By the values in f64, and among equals the earlier place first.
  [[nodiscard]] std::vector<Index> best() const {
    std::vector<std::pair<double, Index>> all(scores_.size());
    for (Index i = 0; i < std::ssize(all); ++i) all[i] = {-scores_[i].value, i};
    first_in_order(all);
    std::vector<Index> places(k_);
    for (Index i = 0; i < k_; ++i) places[i] = all[i].second;
    return places;
  }

  /// With the best of the other places at the ranks that are not shown.
  [[nodiscard]] std::vector<Index> completed(std::span<const std::optional<Index>> shown,
                                             bool has_gaps) const {
    std::vector<Index> others;
    if (has_gaps) {
      std::vector<std::optional<Index>> sorted(shown.begin(), shown.end());
      std::sort(sorted.begin(), sorted.end());
      others = best();
      std::erase_if(others, [&](Index place) {
        return std::binary_search(sorted.begin(), sorted.end(), place);
      });
    }
    std::vector<Index> places;
    auto other = others.begin();
    for (const std::optional<Index>& place : shown) places.push_back(place ? *place : *other++);
    return places;
  }

  /// Whether the scores can have values that give these places.
  [[nodiscard]] bool allows(std::span<const Index> places) const {
    std::vector<bool> is_chosen(scores_.size());
    double ceiling = kInfinite;
    for (Index i = 0; i < k_; ++i) {
      const Index place = places[i];
      if (place < 0 || place >= std::ssize(scores_) || is_chosen[place]) return false;
      is_chosen[place] = true;
      if (ranking_ != Ranking::unsorted && scores_[place].low > ceiling) return false;
      if (i > 0 && must_precede(place, places[i - 1])) return false;
      ceiling = std::min(ceiling, scores_[place].high);
    }
    for (Index place = 0; place < std::ssize(scores_); ++place) {
      if (!is_chosen[place] && scores_[place].low > ceiling) return false;
    }
    return true;
  }

  /// Each rank gets the places whose intervals meet that of the score at the rank.
  void name_candidates(bool in_any_order, Choices& choices, std::span<Number> out) const {
    const std::vector<Index> places = best();
    const std::vector<double> lows = largest(&Number::low);
    const std::vector<double> highs = largest(&Number::high);
    const bool are_points = std::ranges::all_of(scores_, &Number::is_point);
    std::vector<Index> waiting;  // the one that reaches highest comes last
    for (Index i = 0; i < std::ssize(scores_); ++i) {
      if (scores_[i].high >= lows.back()) waiting.push_back(i);
    }
    std::ranges::sort(waiting, {}, [&](Index i) { return scores_[i].high; });
    std::vector<double> candidates;
    for (Index rank = 0; rank < k_; ++rank) {
      const auto value = static_cast<double>(places[rank]);
      if (ranking_ == Ranking::stable && are_points) {
        out[rank] = Number::exact(value);
        continue;
      }
      if (rank > 0 &&
          (in_any_order || (lows[rank] == lows[rank - 1] && highs[rank] == highs[rank - 1]))) {
        out[rank] = out[rank - 1];
        out[rank].value = value;
        continue;
      }
      const double floor = in_any_order ? lows.back() : lows[rank];
      for (; !waiting.empty() && scores_[waiting.back()].high >= floor; waiting.pop_back())
        candidates.push_back(static_cast<double>(waiting.back()));
      std::erase_if(candidates,
                    [&](double i) { return scores_[static_cast<Index>(i)].low > highs[rank]; });
      out[rank] = choices.one_of(value, candidates);
    }
  }

 private:
  template <class T>
  void first_in_order(std::vector<T>& all) const {
    if (k_ * 16 < std::ssize(all))
      return std::partial_sort(all.begin(), all.begin() + k_, all.end());
    std::sort(all.begin(), all.end());
  }

  [[nodiscard]] std::vector<double> largest(double Number::* end) const {
    std::vector<double> all(scores_.size());
    for (size_t i = 0; i < all.size(); ++i) all[i] = -(scores_[i].*end);
    first_in_order(all);
    all.resize(k_);
    for (double& one : all) one = -one;
    return all;
  }

  [[nodiscard]] bool must_precede(Index place, Index other) const {
    return ranking_ == Ranking::stable && place < other &&
           scores_[place].low >= scores_[other].high;
  }

  std::span<Number> scores_;
  Index k_;
  Ranking ranking_;
};

class Rank : public PagedNode {
 public:
  Rank(const Step& step, const Node& operand, Shown shown, Choices& choices)
      : PagedNode(step,
                  {1, step.size, 1,
                   step.sizes.at(1) * ceil_div(16 * kBlock, std::max<Index>(step.sizes.at(0), 1))}),
        operand_(operand),
        length_(step.sizes.at(0)),
        k_(step.sizes.at(1)),
        ranking_(static_cast<Ranking>(step.sizes.at(2))),
        shown_(std::move(shown)),
        choices_(choices) {}

  [[nodiscard]] std::optional<Number> combine(std::span<const Number>) const override {
    return Number{0, 0, kInfinite};  // all the width of a choice is its own
  }

 private:
  void compute(const Tile& tile, std::span<Number> numbers) const override {
    std::vector<Number> scores;
    scores.reserve(tile.cols / k_ * length_);
    operand_.append({tile.left / k_ * length_, tile.cols / k_ * length_}, scores);
    std::vector<std::optional<Index>> shown(k_);
    for (Index first = 0; first < tile.cols; first += k_) {
      const Row row(std::span<Number>(scores).subspan(first / k_ * length_, length_), k_, ranking_);
      const std::span<Number> out = numbers.subspan(first, k_);
      for (Index i = 0; i < k_ && shown_.choice; ++i)
        shown[i] = shown_.choice(tile.left + first + i);
      const auto hidden = std::ranges::count(shown, std::optional<Index>());
      if (hidden > 0)
        row.name_candidates(ranking_ == Ranking::unsorted && shown_.has_order, choices_, out);
      if (hidden == k_) continue;
      std::vector<Index> places = row.completed(shown, hidden > 0);
      if (!row.allows(places))
        places = row.best();  // the judge then finds where the kernel differs
      for (Index i = 0; i < k_; ++i) {
        if (shown[i]) out[i] = Number::exact(static_cast<double>(places[i]));
      }
    }
  }

  const Node& operand_;
  Index length_;
  Index k_;
  Ranking ranking_;
  Shown shown_;
  Choices& choices_;
};

}  // namespace

std::unique_ptr<Node> rank_node(const Step& step, const Node& operand, Shown shown,
                                Context& context) {
  return std::make_unique<Rank>(step, operand, std::move(shown), context.choices);
}

}  // namespace kcts::traces
