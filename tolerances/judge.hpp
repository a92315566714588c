#pragma once

#include "support/finding.hpp"
#include "tolerances/aggregate.hpp"
#include "tolerances/bound.hpp"
#include "tolerances/error_map.hpp"
#include "tolerances/symptoms.hpp"

namespace kcts {

/// What the tolerances say of some outputs.
struct Verdict {
  /// Whether an output that took no work (all zeros, or left untouched) would have done.
  struct Trivial {
    bool passes = true;
    bool is_right = true;
  };

  std::vector<Finding> findings;
  std::optional<ErrorMap> map;  // of the first output that is wrong
  Index judged = 0;
  double bound_share = 0;      // the most of an element's error bound that was used
  double aggregate_share = 0;  // the most of an aggregate limit that was used
  bool conservative = false;
  std::array<Trivial, 2> trivial;

  /// Which wrong answer would have passed too; empty if the limits are tight enough.
  [[nodiscard]] std::string weakness() const;
  void merge(const Verdict& other);
};

/// Judges one output, a piece at a time and on any number of threads.
class OutputJudge {
 public:
  /// The running result for a piece. Merge pieces in a fixed order.
  struct Tally {
    Verdict verdict;
    Index wrong = 0;
    Symptoms symptoms;
    std::vector<std::pair<Index, Bits>> first_wrong;
    std::vector<Index> wrong_in_cell;  // empty while all are right
    std::vector<Sample> samples;

    void merge(const Tally& later);
  };

  /// `untouched` is what an element holds if nothing writes it.
  OutputJudge(Answer answer, Tolerance tolerance, Bits untouched);

  void judge(Index element, Bits got, Tally& tally) const;
  /// The same for each element of a slice, whose bits lie side by side at `got`, but quicker.
  void judge(Slice slice, const std::byte* got, Tally& tally) const;
  [[nodiscard]] Verdict conclude(const Tally& tally) const;

  /// Judges all of a tensor.
  [[nodiscard]] Verdict judge(const Tensor& got) const;

 private:
  [[nodiscard]] const Summation* summation_at(Index element) const;
  [[nodiscard]] bool same(Bits got, Bits want) const;
  bool judge_within(const Bound& bound, Bits got, Verdict& verdict) const;
  bool judge_sum(const Summation& summation, const Sum& sum, Index element, Bits got, Tally& tally,
                 bool may_be_sampled = true) const;
  bool judge_exact(Index element, Bits got, Verdict& verdict) const;
  void tally_one(Index element, Bits got, bool right, Tally& tally) const;
  void judge_each(Slice slice, const std::byte* got, Tally& tally) const;
  [[nodiscard]] bool all_same(const std::byte* got, const std::byte* want, Index count) const;
  void judge_exact(Slice slice, const std::byte* got, Tally& tally) const;
  /// Judges some neighbours from the start of the slice, and returns how many.
  Index judge_sums(const Summation& summation, Slice slice, const std::byte* got,
                   Tally& tally) const;
  [[nodiscard]] std::string describe(Index element, Bits got) const;

  Answer answer_;
  Tolerance tolerance_;
  int width_;
  std::array<Bits, 2> trivial_;
  std::array<double, 2> trivial_values_;
};

/// Calls `work(first, end, tally)` on fixed pieces of [0, count) in parallel, and merges in order.
void tally_in_parallel(Index count, OutputJudge::Tally& total,
                       const std::function<void(Index, Index, OutputJudge::Tally&)>& work);

/// `name[i,j]` for a row-major element.
std::string element_name(const std::string& name, const Shape& shape, Index element);

}  // namespace kcts
