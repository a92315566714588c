#pragma once

#include "support/error_map.hpp"
#include "support/finding.hpp"
#include "tolerances/intervals/allowed_values.hpp"
#include "tolerances/intervals/traced.hpp"
#include "tolerances/judge/error_grid.hpp"
#include "tolerances/judge/evidence.hpp"
#include "tolerances/judge/hints.hpp"
#include "tolerances/judge/power.hpp"
#include "tolerances/judge/symptoms.hpp"

namespace kcts {

/// What the tolerances say of some outputs.
struct Judgement {
  std::vector<Finding> findings;
  std::optional<ErrorMap> map;  // of the first output that is wrong
  Index judged = 0;
  double bound_share = 0;      // the most of an element's error bound that was used
  double aggregate_share = 0;  // the most of a statistical limit that was used
  bool conservative = false;
  std::string weak = {};  // of the first output that is

  /// Which wrong answer would have passed too; empty if the limits are tight enough.
  [[nodiscard]] std::string weakness() const { return weak; }
  void merge(const Judgement& other);
};

/// Judges one output, a piece at a time and on any number of threads.
class OutputJudge {
 public:
  /// The running result for a piece. Merge pieces in a fixed order.
  struct Tally {
    Judgement judgement;
    Index wrong = 0;
    Index unwritten = 0;  // the wrong elements that hold what they began with
    Symptoms symptoms;
    std::vector<std::pair<Index, Bits>> first_wrong;
    std::vector<Index> wrong_in_cell;  // empty while all are right
    /// Elements within their bound, but not their statistical limit. A piece stops at a few.
    Index outliers = 0;
    std::vector<std::pair<Index, Bits>> first_outliers;
    std::vector<Sample> samples;
    Power::Tally power;
    Truncation truncation;
    /// For a user's reference. The elements that it has outside are still to be confirmed.
    Screening screening;
    Index unconfirmed = 0;  // of the wrong ones

    void merge(const Tally& later);
  };

  /// `untouched` is what an element holds if nothing writes it, or 0 if that is not known.
  OutputJudge(Answer answer, Tolerance tolerance, Bits untouched);

  void judge(Index element, Bits got, Tally& tally) const;
  /// The same for each element of a slice, whose bits lie side by side at `got`, but quicker.
  void judge(Slice slice, const std::byte* got, Tally& tally) const;
  /// Decides the elements that a quick estimate did not allow. It must come before `conclude`.
  void confirm(Tally& tally) const;
  [[nodiscard]] Judgement conclude(const Tally& tally) const;

  /// Judges all of a tensor.
  [[nodiscard]] Judgement judge(const Tensor& got) const;

 private:
  /// What an output of sums is judged with.
  struct Sums {
    Limits limits;
    Power power;
  };

  /// Null for an element that is not a sum.
  [[nodiscard]] const Sums* sums_at(Index element) const;
  void judge_unspecified(Index element, Bits got, Tally& tally) const;
  /// For an element that is not a sum.
  void judge_bits(Index element, Bits got, Tally& tally) const;
  void judge_sum(const Sums& of_output, const Expected& expected, Bits got, const Group& group,
                 Tally& tally) const;
  void tally_wrong(Index element, Bits want, Bits got, Tally& tally) const;
  void judge_each(Slice slice, const std::byte* got, Tally& tally) const;
  void judge_exact(Slice slice, const std::byte* got, Tally& tally) const;
  void judge_traced(Slice slice, const std::byte* got, Tally& tally) const;
  /// A Screening of one element, by the closer answer.
  [[nodiscard]] Screening look_closer(Index element, Bits got) const;
  [[nodiscard]] std::string weakness_of(const Screening& screening) const;
  /// Judges some neighbours from the start of the slice, and returns how many.
  Index judge_sums(const Sums& of_output, Slice slice, const std::byte* got, Tally& tally) const;
  [[nodiscard]] std::string describe(Index element, Bits got, bool is_outlier) const;
  [[nodiscard]] Finding wrong_values(const Tally& tally) const;
  [[nodiscard]] Finding outliers(const Tally& tally) const;

  Answer answer_;
  Tolerance tolerance_;
  int width_;
  Bits untouched_;
  std::optional<Sums> sums_;
  std::optional<AllowedValues> allowed_;
  std::optional<AllowedValues> closer_;
  const TracedValues* traced_ = nullptr;  // set if the output is just that
};

/// Calls `work(first, end, tally)` on fixed pieces of [0, count) in parallel, and merges in order.
void tally_in_parallel(Index count, OutputJudge::Tally& total,
                       const std::function<void(Index, Index, OutputJudge::Tally&)>& work);

}  // namespace kcts
