#include "tolerances/judge/judge.hpp"

#include <algorithm>

#include "reference/contracts/latitude.hpp"
#include "support/first_error.hpp"

namespace kcts {
namespace {

constexpr size_t kMostShown = 3;
constexpr size_t kMostSamples = 1 << 20;
/// One fails the output. To be sure of each takes its terms, so a piece stops looking after these.
constexpr Index kMostOutliers = 32;

/// Raises `record` to the share of the bound that a value uses.
void note_share(const Bound& bound, DType dtype, Bits got, double value, double& record) {
  // The error before rounding is less than that after it, so most elements cannot set a record.
  if (std::fabs(value - bound.exact) < record * std::min(bound.error, bound.error_above())) return;
  const double error = error_before_rounding(dtype, got, bound.exact);
  record = std::max(record, error > 0 ? error / bound.error_above() : -error / bound.error);
}

void append_first(std::vector<std::pair<Index, Bits>>& first,
                  const std::vector<std::pair<Index, Bits>>& later) {
  for (const auto& element : later) {
    if (first.size() < kMostShown) first.push_back(element);
  }
}

}  // namespace

void Judgement::merge(const Judgement& other) {
  findings.insert(findings.end(), other.findings.begin(), other.findings.end());
  if (!map) map = other.map;
  judged += other.judged;
  bound_share = std::max(bound_share, other.bound_share);
  aggregate_share = std::max(aggregate_share, other.aggregate_share);
  conservative |= other.conservative;
  if (weak.empty()) weak = other.weak;
}

void OutputJudge::tally_wrong(Index element, Bits want, Bits got, Tally& tally) const {
  ++tally.wrong;
  tally.unwritten += got == untouched_ ? 1 : 0;
  tally.symptoms.add(answer_.value.dtype(), want, got);
  if (tally.first_wrong.size() < kMostShown) tally.first_wrong.emplace_back(element, got);
  const ErrorGrid grid(answer_.value);
  tally.wrong_in_cell.resize(grid.cells());
  ++tally.wrong_in_cell[grid.cell_of(element)];
}

void OutputJudge::Tally::merge(const Tally& later) {
  judgement.merge(later.judgement);
  wrong += later.wrong;
  symptoms.merge(later.symptoms);
  wrong_in_cell.resize(std::max(wrong_in_cell.size(), later.wrong_in_cell.size()));
  for (size_t i = 0; i < later.wrong_in_cell.size(); ++i)
    wrong_in_cell[i] += later.wrong_in_cell[i];
  append_first(first_wrong, later.first_wrong);
  unwritten += later.unwritten;
  outliers += later.outliers;
  append_first(first_outliers, later.first_outliers);
  power.merge(later.power);
  truncation.merge(later.truncation);
  screening.merge(later.screening);
  if (samples.size() < kMostSamples) {
    samples.insert(samples.end(), later.samples.begin(), later.samples.end());
  }
}

void tally_in_parallel(Index count, OutputJudge::Tally& total,
                       const std::function<void(Index, Index, OutputJudge::Tally&)>& work) {
  constexpr Index kPiece = 1 << 14;
  if (count <= kPiece) return work(0, count, total);
  std::vector<OutputJudge::Tally> tallies(ceil_div(count, kPiece));
  FirstError error;
#pragma omp parallel for schedule(static)
  for (Index piece = 0; piece < std::ssize(tallies); ++piece) {
    error.guard([&] {
      OutputJudge::Tally tally;
      work(piece * kPiece, std::min(count, (piece + 1) * kPiece), tally);
      tallies[piece] = std::move(tally);
    });
  }
  error.rethrow();
  for (const OutputJudge::Tally& tally : tallies) total.merge(tally);
}

OutputJudge::OutputJudge(Answer answer, Tolerance tolerance, Bits untouched)
    : answer_(std::move(answer)),
      tolerance_(std::move(tolerance)),
      width_(format_of(answer_.value.dtype()).bytes),
      untouched_(untouched) {
  if (answer_.latitude) {
    allowed_.emplace(answer_);
    if (answer_.latitude->closer) closer_.emplace(*answer_.latitude->closer);
    if (std::holds_alternative<Computed>(answer_.latitude->form)) traced_ = allowed_->traced();
    if (const TracedValues* traced = allowed_->traced()) traced->prepare();
  }
  const std::optional<Analysis> analysis = analyse(answer_);
  if (!analysis) return;
  const DType dtype = answer_.value.dtype();
  const Limits limits(*analysis, tolerance_.stages, dtype, answer_.value.size());
  sums_ = {limits, Power(limits, decode(dtype, untouched))};
}

const OutputJudge::Sums* OutputJudge::sums_at(Index element) const {
  if (!sums_) return nullptr;
  const auto& is_copy = sums_->limits.analysis().is_copy;
  return is_copy && is_copy(element) ? nullptr : &*sums_;
}

void OutputJudge::judge_bits(Index element, Bits got, Tally& tally) const {
  ++tally.judgement.judged;
  const DType dtype = answer_.value.dtype();
  if (allowed_ && allowed_->accept(element, got)) return;
  if (closer_) {
    tally.screening.outside.emplace_back(element, got);
    return;
  }
  const Bits want = answer_.value.bits(element);
  const bool right = (got == want && !allowed_) ||
                     (!tolerance_.nan_payloads_matter && std::isnan(decode(dtype, got)) &&
                      std::isnan(decode(dtype, want)));
  if (!right) tally_wrong(element, want, got, tally);
}

void OutputJudge::judge_unspecified(Index element, Bits got, Tally& tally) const {
  if (untouched_ == 0 || got == untouched_ || !answer_.is_left_alone ||
      !answer_.is_left_alone(element) || !tally.judgement.findings.empty()) {
    return;
  }
  tally.judgement.findings.push_back({Kind::stray_write,
                                      element_name(answer_.name, answer_.value.shape(), element) +
                                          " must be left as it is, but was written",
                                      {symptom(answer_.name, "masked")}});
}

void OutputJudge::judge_sum(const Sums& of_output, const Expected& expected, Bits got,
                            const Group& group, Tally& tally) const {
  ++tally.judgement.judged;
  const auto& [limits, power] = of_output;
  const DType dtype = limits.dtype();
  const bool sampled = group.size != 0 && is_sampled(expected.element, expected.sum, group);
  if (sampled) tally.truncation.add(dtype, expected.sum, got);
  const double value = decode(dtype, got);
  Bound bound = limits.bound(expected);
  if (!bound.accepts(dtype, value)) {
    bound = limits.with_flushing(expected, bound);
    if (!bound.accepts(dtype, value)) {
      return tally_wrong(expected.element, encode(dtype, expected.value()), got, tally);
    }
    power.note_use_of(bound, expected, tally.power);
  }
  if (!std::isfinite(bound.exact)) return;
  if (!std::isfinite(value)) power.note_overflow(expected, value, tally.power);
  if (!(bound.error_above() > 0)) return;
  note_share(bound, dtype, got, value, tally.judgement.bound_share);
  if (sampled && tally.samples.size() < kMostSamples)
    tally.samples.push_back({expected.element, got, expected.sum, group});

  if (!limits.is_statistical() || tally.outliers == kMostOutliers ||
      limits.screen(expected).accepts(dtype, value)) {
    return;
  }
  const Bound likely = limits.likely(expected);
  // A column's limit is partly the worst case, so its share would only repeat the bound's.
  if (group.size != 0) note_share(likely, dtype, got, value, tally.judgement.aggregate_share);
  if (likely.accepts(dtype, value)) {
    power.note_use_of(likely, expected, tally.power);
  } else {
    ++tally.outliers;
    append_first(tally.first_outliers, {{expected.element, got}});
  }
}

void OutputJudge::judge(Index element, Bits got, Tally& tally) const {
  if (answer_.is_unspecified && answer_.is_unspecified(element))
    return judge_unspecified(element, got, tally);
  const Sums* sums = sums_at(element);
  if (sums == nullptr) return judge_bits(element, got, tally);
  const Expected expected = sums->limits.expect(element);
  if (expected.sum.length == 0 && got == 0) {  // most of a large scatter's output
    ++tally.judgement.judged;
    return;
  }
  const Index part = sums->power.part_of(element);
  Power::Marks& marks = tally.power.marks_of(part);
  if (sums->power.cares_for(expected.sum.length, marks)) {
    sums->power.weigh(expected, part, marks, tally.power);
  }
  const auto& group_of = sums->limits.analysis().group;
  const Group group = group_of ? group_of(element) : Group{};
  judge_sum(*sums, expected, got, group, tally);
}

std::string OutputJudge::describe(Index element, Bits got, bool is_outlier) const {
  if (allowed_) {
    const AllowedValues& allowed = closer_ ? *closer_ : *allowed_;
    const std::string blame = allowed.blame(element);
    return show_element(answer_, element, got, allowed.describe(element)) +
           (blame.empty() ? "" : "\n  " + blame);
  }
  Bound bound{};
  if (const Sums* sums = sums_at(element)) {
    const Limits& limits = sums->limits;
    const Expected expected = limits.expect(element);
    bound = is_outlier ? limits.likely(expected)
                       : limits.with_flushing(expected, limits.bound(expected));
  }
  return show_element(answer_, element, got, bound);
}

Finding OutputJudge::wrong_values(const Tally& tally) const {
  const bool unwritten =
      suggests_unwritten(answer_.value.dtype(), tolerance_, sums_.has_value(), untouched_,
                         tally.unwritten, tally.unwritten == tally.wrong);
  std::string evidence;
  for (const auto& [element, got] : tally.first_wrong) {
    evidence += describe(element, got, false) +
                (unwritten && got == untouched_ ? "   (never written?)\n" : "\n");
  }
  evidence +=
      fmt::format("{}: {}{} of {} elements judged are wrong", answer_.name,
                  tally.unconfirmed > 0 ? "about " : "", tally.wrong, tally.judgement.judged);
  return {Kind::wrong_value, evidence, tally.symptoms.of(answer_.name)};
}

Finding OutputJudge::outliers(const Tally& tally) const {
  std::string evidence;
  for (const auto& [element, got] : tally.first_outliers) {
    evidence += describe(element, got, true) + "\n";
  }
  evidence += fmt::format(
      "{}: {}{} of {} elements judged are further off than the accumulator's noise explains",
      answer_.name, tally.outliers >= kMostOutliers ? "at least " : "", tally.outliers,
      tally.judgement.judged);
  return {Kind::aggregate_error, evidence, {symptom(answer_.name, "outlier")}};
}

Judgement OutputJudge::conclude(const Tally& tally) const {
  Judgement judgement = tally.judgement;
  judgement.conservative = tolerance_.is_conservative();
  std::optional<Finding> finding;
  if (tally.wrong > 0) {
    finding = wrong_values(tally);
    judgement.map = {answer_.name, answer_.value.shape(),
                     ErrorGrid(answer_.value).draw(tally.wrong_in_cell)};
  } else if (sums_) {
    if (tally.outliers > 0) finding = outliers(tally);
    const AggregateResult groups = judge_aggregate(answer_.name, sums_->limits, tally.samples);
    judgement.aggregate_share = std::max(judgement.aggregate_share, groups.largest_share);
    if (groups.largest_share > 1) {
      if (!finding) finding = {Kind::aggregate_error, ""};
      finding->evidence += (tally.outliers > 0 ? "\n" : "") + groups.evidence;
      finding->symptoms.insert(groups.symptoms.begin(), groups.symptoms.end());
    }
  }
  if (finding) {
    finding->evidence += tally.truncation.hint(answer_.value.dtype());
    judgement.findings.push_back(*finding);
  } else if (sums_) {
    judgement.weak = sums_->power.weakness(answer_, tolerance_, tally.power, tally.samples);
  } else if (traced_ != nullptr) {
    judgement.weak = weakness_of(tally.screening);
  } else if (allowed_) {
    judgement.weak = allowed_->weakness();
  }
  return judgement;
}

Judgement OutputJudge::judge(const Tensor& got) const {
  Tally total;
  tally_in_parallel(got.size(), total, [&](Index first, Index end, Tally& tally) {
    std::vector<std::byte> bytes((end - first) * width_);
    got.read({first, end - first}, bytes.data());
    judge({first, end - first}, bytes.data(), tally);
  });
  confirm(total);
  return conclude(total);
}

}  // namespace kcts
