#include "tolerances/judge.hpp"

#include <algorithm>

namespace kcts {
namespace {

constexpr size_t kMostShown = 3;
constexpr size_t kMostSamples = 1 << 20;

std::string show(DType dtype, Bits bits) {
  const int digits = 2 * format_of(dtype).bytes;
  if (dtype == DType::i64) return std::to_string(static_cast<int64_t>(bits));
  if (dtype == DType::i32) return std::to_string(static_cast<int32_t>(bits));
  if (dtype == DType::e2m1) {
    return fmt::format("{:g},{:g} (0x{:02x})", decode(dtype, bits), decode(dtype, bits >> 4), bits);
  }
  return fmt::format("{:g} (0x{:0{}x})", decode(dtype, bits), bits, digits);
}

}  // namespace

std::string element_name(const std::string& name, const Shape& shape, Index element) {
  Shape position = shape;
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    position[axis] = element % shape[axis];
  }
  return name + to_string(position);
}

std::string Verdict::weakness() const {
  const bool weak = std::any_of(trivial.begin(), trivial.end(), [](const Trivial& output) {
    return output.passes && !output.is_right;
  });
  return weak ? "an all-zero or untouched output would pass too" : "";
}

void Verdict::merge(const Verdict& other) {
  findings.insert(findings.end(), other.findings.begin(), other.findings.end());
  if (!map) map = other.map;
  judged += other.judged;
  bound_share = std::max(bound_share, other.bound_share);
  aggregate_share = std::max(aggregate_share, other.aggregate_share);
  conservative |= other.conservative;
  for (size_t i = 0; i < trivial.size(); ++i) {
    trivial[i].passes &= other.trivial[i].passes;
    trivial[i].is_right &= other.trivial[i].is_right;
  }
}

void OutputJudge::tally_one(Index element, Bits got, bool right, Tally& tally) const {
  ++tally.verdict.judged;
  if (right) return;
  ++tally.wrong;
  tally.symptoms.add(answer_.value.dtype(), answer_.value.bits(element), got);
  if (tally.first_wrong.size() < kMostShown) tally.first_wrong.emplace_back(element, got);
  const ErrorGrid grid(answer_.value);
  tally.wrong_in_cell.resize(grid.cells());
  ++tally.wrong_in_cell[grid.cell_of(element)];
}

void OutputJudge::Tally::merge(const Tally& later) {
  verdict.merge(later.verdict);
  wrong += later.wrong;
  symptoms.merge(later.symptoms);
  wrong_in_cell.resize(std::max(wrong_in_cell.size(), later.wrong_in_cell.size()));
  for (size_t i = 0; i < later.wrong_in_cell.size(); ++i)
    wrong_in_cell[i] += later.wrong_in_cell[i];
  for (const auto& element : later.first_wrong) {
    if (first_wrong.size() < kMostShown) first_wrong.push_back(element);
  }
  if (samples.size() < kMostSamples) {
    samples.insert(samples.end(), later.samples.begin(), later.samples.end());
  }
}

void tally_in_parallel(Index count, OutputJudge::Tally& total,
                       const std::function<void(Index, Index, OutputJudge::Tally&)>& work) {
  constexpr Index kPiece = 1 << 14;
  std::vector<OutputJudge::Tally> tallies(ceil_div(count, kPiece));
#pragma omp parallel for schedule(static) if (tallies.size() > 1)
  for (Index piece = 0; piece < std::ssize(tallies); ++piece) {
    OutputJudge::Tally tally;
    work(piece * kPiece, std::min(count, (piece + 1) * kPiece), tally);
    tallies[piece] = std::move(tally);
  }
  for (const OutputJudge::Tally& tally : tallies) total.merge(tally);
}

OutputJudge::OutputJudge(Answer answer, Tolerance tolerance, Bits untouched)
    : answer_(std::move(answer)),
      tolerance_(std::move(tolerance)),
      width_(format_of(answer_.value.dtype()).bytes),
      trivial_{0, untouched},
      trivial_values_{decode(answer_.value.dtype(), 0), decode(answer_.value.dtype(), untouched)} {}

const Summation* OutputJudge::summation_at(Index element) const {
  const auto& summation = answer_.summation;
  return !summation || (summation->is_copy && summation->is_copy(element)) ? nullptr : &*summation;
}

bool OutputJudge::same(Bits got, Bits want) const {
  const DType dtype = answer_.value.dtype();
  return got == want || (!tolerance_.nan_payloads_matter && std::isnan(decode(dtype, got)) &&
                         std::isnan(decode(dtype, want)));
}

bool OutputJudge::judge_within(const Bound& bound, Bits got, Verdict& verdict) const {
  const DType dtype = answer_.value.dtype();
  for (size_t i = 0; i < trivial_.size(); ++i) {
    Verdict::Trivial& output = verdict.trivial[i];
    if (!output.passes) continue;
    const double trivial = trivial_values_[i];
    output.passes = bound.accepts(dtype, trivial);
    output.is_right =
        output.is_right && (std::isnan(bound.exact) || trivial == round_to(dtype, bound.exact));
  }
  const double value = decode(dtype, got);
  if (!bound.accepts(dtype, value)) return false;
  // The error before rounding is less than that after it, so most elements cannot set a record.
  if (bound.error > 0 && std::isfinite(bound.exact) &&
      std::fabs(value - bound.exact) >=
          verdict.bound_share * std::min(bound.error, bound.error_above())) {
    const double error = error_before_rounding(dtype, got, bound.exact);
    const double used = error > 0 ? error / bound.error_above() : -error / bound.error;
    verdict.bound_share = std::max(verdict.bound_share, used);
  }
  return true;
}

bool OutputJudge::judge_sum(const Summation& summation, const Sum& sum, Index element, Bits got,
                            Tally& tally, bool may_be_sampled) const {
  if (sum.length == 0 && got == 0) {  // most of a large scatter's output
    tally.verdict.trivial[1] = {false, false};
    return true;
  }
  const Bound bound = bound_for(sum, tolerance_.stages);
  if (!judge_within(bound, got, tally.verdict)) return false;
  if (may_be_sampled && summation.group && bound.error > 0 && std::isfinite(bound.exact)) {
    const Group group = summation.group(element);
    if (is_sampled(element, sum, group)) tally.samples.push_back({element, got, sum, group});
  }
  return true;
}

bool OutputJudge::judge_exact(Index element, Bits got, Verdict& verdict) const {
  const Bits want = answer_.value.bits(element);
  for (size_t i = 0; i < trivial_.size(); ++i) {
    Verdict::Trivial& output = verdict.trivial[i];
    if (output.passes && !same(trivial_[i], want)) output = {false, false};
  }
  return same(got, want);
}

void OutputJudge::judge(Index element, Bits got, Tally& tally) const {
  if (answer_.is_unspecified && answer_.is_unspecified(element)) return;
  const Summation* summation = summation_at(element);
  bool right = false;
  if (summation == nullptr) {
    right = judge_exact(element, got, tally.verdict);
  } else if (summation->share) {
    right =
        judge_within(bound_for(summation->share(element), tolerance_.stages), got, tally.verdict);
  } else {
    right = judge_sum(*summation, summation->sum(element), element, got, tally);
  }
  tally_one(element, got, right, tally);
}

std::string OutputJudge::describe(Index element, Bits got) const {
  const DType dtype = answer_.value.dtype();
  std::string allowance = "must be exact";
  if (const Summation* summation = summation_at(element)) {
    const Bound bound = summation->share ? bound_for(summation->share(element), tolerance_.stages)
                                         : bound_for(summation->sum(element), tolerance_.stages);
    if (bound.extra_above != 0) {
      allowance = fmt::format("must round from {:.9g} to {:.9g}", bound.exact - bound.error,
                              bound.exact + bound.error_above());
    } else if (bound.error > 0) {
      allowance = fmt::format("must round from {:.9g} +- {:.3g}", bound.exact, bound.error);
    }
  }
  return fmt::format("{}   got {}   want {}   {}{}",
                     element_name(answer_.name, answer_.value.shape(), element), show(dtype, got),
                     show(dtype, answer_.value.bits(element)), allowance,
                     got == trivial_[1] && got != 0 ? "   (never written?)" : "");
}

Verdict OutputJudge::conclude(const Tally& tally) const {
  Verdict verdict = tally.verdict;
  verdict.conservative = tolerance_.is_conservative();
  if (tally.wrong > 0) {
    std::string evidence;
    for (const auto& [element, got] : tally.first_wrong) evidence += describe(element, got) + "\n";
    evidence += fmt::format("{}: {} of {} elements judged are wrong", answer_.name, tally.wrong,
                            verdict.judged);
    verdict.findings.push_back({Kind::wrong_value, evidence, tally.symptoms.of(answer_.name)});
    verdict.map = {answer_.name, answer_.value.shape(),
                   ErrorGrid(answer_.value).draw(tally.wrong_in_cell)};
    return verdict;
  }
  const AggregateResult aggregate = judge_aggregate(answer_, tolerance_.stages, tally.samples);
  verdict.aggregate_share = aggregate.largest_share;
  if (aggregate.largest_share > 1)
    verdict.findings.push_back({Kind::aggregate_error, aggregate.evidence, aggregate.symptoms});

  for (size_t i = 0; i < trivial_.size(); ++i) {
    Verdict::Trivial& output = verdict.trivial[i];
    if (!output.passes || output.is_right) continue;
    std::vector<Sample> samples = tally.samples;
    for (Sample& sample : samples) sample.got = trivial_[i];
    output.passes = judge_aggregate(answer_, tolerance_.stages, samples).largest_share <= 1;
  }
  return verdict;
}

Verdict OutputJudge::judge(const Tensor& got) const {
  Tally total;
  tally_in_parallel(got.size(), total, [&](Index first, Index end, Tally& tally) {
    std::vector<std::byte> bytes((end - first) * width_);
    got.read({first, end - first}, bytes.data());
    judge({first, end - first}, bytes.data(), tally);
  });
  return conclude(total);
}

}  // namespace kcts
