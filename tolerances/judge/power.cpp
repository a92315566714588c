// docs/tolerances.md explains these tests, under Power.
#include "tolerances/judge/power.hpp"

#include <algorithm>

#include "tolerances/judge/evidence.hpp"

namespace kcts {
namespace {

/// The first multiply the right answer by kFactors.
constexpr std::array<const char*, 6> kDamages = {"zeroed", "doubled",        "negated",
                                                 "halved", "left unwritten", "left as it started"};
constexpr std::array<double, 4> kFactors = {0, 2, -1, 0.5};
constexpr int kUnwritten = 4;
constexpr int kAsStarted = 5;

/// Of an element's typical size. Halving takes off 0.5, and not every element is looked at closely.
constexpr double kWidestLimit = 0.4;
constexpr size_t kMostSuspects = 32;
constexpr int kSamplesOfGroup = 4;
constexpr int kMostAttempts = 32;
/// Of a type's largest value. From here on, infinity is an ordinary neighbour of the right answer.
constexpr double kNearOverflow = 15.0 / 16;

/// The size of an element, or what it would be if its terms had random signs, whichever is more.
/// 0 for one that is not held to it.
double typical_size(const Limits& limits, const Expected& expected) {
  const Sum& sum = expected.sum;
  const double size = std::fabs(expected.value());
  if (!std::isfinite(size)) return 0;
  // The elements of a softmax's column have their error in common, so the largest speaks for all.
  if (expected.share) return expected.share->gap == 0 ? size : 0;
  if (const auto& of_column = limits.analysis().columns.typical_size) {
    return std::max(size, of_column(expected.element));
  }
  const auto terms = static_cast<double>(std::max<Index>(sum.nonzero, 1));
  return std::max(size, std::fabs(sum.scale) * sum.magnitude / std::sqrt(terms));
}

/// As typical_size, but with subnormal operands as they are, since flushing loses them whole.
double size_at_stake(const Limits& limits, const Expected& expected) {
  if (!limits.flushes()) return typical_size(limits, expected);
  double magnitude = 0;
  for (const Term& term : limits.analysis().terms(expected.element))
    magnitude += std::fabs(term.value);
  Expected actual = expected;
  actual.sum.magnitude = std::min(expected.sum.magnitude, magnitude);
  const double size = typical_size(limits, actual);
  return round_to(limits.dtype(), size) == 0 ? 0 : size;
}

/// What a limit allows beyond underflow, as a share of `size`. Doubling moves an element twice as
/// far as halving does, so the side away from zero counts half, if the element has a clear sign.
double width_of(const Limits& limits, const Expected& expected, const Bound& bound, double size) {
  const double inward = bound.exact < 0 ? bound.error_above() : bound.error;
  const double outward = bound.exact < 0 ? bound.error : bound.error_above();
  const double width = std::max(inward, std::fabs(bound.exact) < size ? outward : outward / 2);
  return (width - underflow_error(expected.sum, limits.stages().back())) / size;
}

/// That of the narrower of an element's two limits, if it is too wide; otherwise 0.
double excess_width(const Limits& limits, const Expected& expected) {
  const double size = size_at_stake(limits, expected);
  if (!(size > 0)) return 0;
  double width =
      width_of(limits, expected, limits.with_flushing(expected, limits.bound(expected)), size);
  if (width >= kWidestLimit && limits.is_statistical()) {
    width = std::min(width, width_of(limits, expected, limits.likely(expected), size));
  }
  return width >= kWidestLimit ? width : 0;
}

bool passes(const Limits& limits, const Expected& expected, double value) {
  return limits.with_flushing(expected, limits.bound(expected)).accepts(limits.dtype(), value) &&
         (!std::isfinite(expected.value()) || !limits.is_statistical() ||
          limits.likely(expected).accepts(limits.dtype(), value));
}

Index longest_safe_sum(const Limits& limits) {
  const auto is_safe = [&](Index length) {
    const Sum sum{.total = 1,
                  .magnitude = 1,
                  .quantum = power_of_two(-100),
                  .length = length,
                  .nonzero = length};
    return bound_for(sum, limits.stages()).error * std::sqrt(length) < kWidestLimit;
  };
  Index length = 1;
  while (length < kMostElements && is_safe(2 * length)) length *= 2;
  // A softmax and its gradient round in more places.
  return limits.analysis().columns.terms ? length / 4 : length;
}

/// Names flushing if that is the cause, and a setting under which `has_power` holds.
template <class HasPower>
std::string remedy(const Limits& limits, const Tolerance& tolerance, HasPower has_power) {
  const char* cause = limits.flushes() && has_power(limits.with(without_flushing(limits.stages())))
                          ? ", since the matrix unit may flush subnormal operands"
                          : "";
  for (const auto& [setting, stages] : tolerance.alternatives) {
    if (has_power(limits.with(stages)))
      return fmt::format("{}; {} has a tighter limit", cause, setting);
  }
  return cause;
}

}  // namespace

Power::Marks& Power::Tally::marks_of(Index part) {
  const Index place = part - Parts::kRest;
  return marks_[place / kPage][place % kPage];
}

bool Power::Tally::would_keep(double width) const {
  return suspects_.size() < kMostSuspects || width > suspects_.front().width;
}

void Power::Tally::keep(const Suspect& suspect) {
  suspects_.push_back(suspect);
  std::ranges::push_heap(suspects_, std::greater());
  if (suspects_.size() <= kMostSuspects) return;
  std::ranges::pop_heap(suspects_, std::greater());
  suspects_.pop_back();
}

void Power::Tally::merge(const Tally& later) {
  for (const auto& [number, page] : later.marks_) {
    auto& ours = marks_[number];
    for (Index i = 0; i < kPage; ++i) ours[i].rejected |= page[i].rejected;
  }
  passing_.insert(later.passing_.begin(), later.passing_.end());
  for (const Suspect& suspect : later.suspects_) {
    if (would_keep(suspect.width)) keep(suspect);
  }
  faintest_ = std::min(faintest_, later.faintest_);
  if (!too_wide_) too_wide_ = later.too_wide_;
  if (!overflowed_) overflowed_ = later.overflowed_;
}

Power::Power(Limits limits, double untouched)
    : limits_(std::move(limits)),
      untouched_(untouched),
      flushes_(limits_.flushes()),
      all_damages_((1 << (limits_.analysis().start ? kAsStarted + 1 : kAsStarted)) - 1),
      longest_safe_(longest_safe_sum(limits_)) {}

Index Power::part_of(Index element) const {
  const Parts& parts = limits_.analysis().parts;
  return parts.of ? parts.of(element) : Parts::kRest;
}

double Power::damaged(const Expected& expected, double right, int damage) const {
  if (damage == kUnwritten) return untouched_;
  const std::optional<Tensor>& start = limits_.analysis().start;
  if (damage == kAsStarted && start) return start->value(expected.element);
  return damage == 0 ? 0 : round_to(limits_.dtype(), kFactors.at(damage) * right);
}

void Power::try_damages(const Expected& expected, Index part, Marks& marks, Tally& tally) const {
  const DType dtype = limits_.dtype();
  const double right = round_to(dtype, expected.value());
  std::optional<Bound> bound;
  std::optional<Bound> likely;
  const auto is_rejected = [&](double value) {
    if (!bound) bound = limits_.with_flushing(expected, limits_.bound(expected));
    if (!bound->accepts(dtype, value)) return true;
    if (!std::isfinite(bound->exact) || !limits_.is_statistical()) return false;
    if (!likely) {
      if (marks.attempts == kMostAttempts || limits_.screen(expected).accepts(dtype, value))
        return false;
      if (limits_.analysis().terms) ++marks.attempts;  // a column's terms are read once for all
      likely = limits_.likely(expected);
    }
    return !likely->accepts(dtype, value);
  };
  for (int damage = 0; all_damages_ >> damage != 0; ++damage) {
    if ((marks.rejected >> damage & 1) != 0) continue;
    const double wrong = damaged(expected, right, damage);
    if (wrong == right || (std::isnan(wrong) && std::isnan(right))) continue;
    if (is_rejected(wrong)) {
      marks.rejected |= 1 << damage;
      tally.passing_.erase({part, damage});
    } else {
      tally.passing_.try_emplace({part, damage}, expected.element);
    }
  }
}

void Power::consider_width(const Expected& expected, Tally& tally) const {
  if (limits_.analysis().columns.terms) {  // then the true width is cheap
    const double width = tally.suspects_.empty() ? excess_width(limits_, expected) : 0;
    if (width > 0) tally.keep({kWidestLimit, expected.element});
    return;
  }
  const double size = typical_size(limits_, expected);
  if (!(size > 0)) return;
  const double rough = width_of(limits_, expected, limits_.screen(expected), size);
  if (tally.would_keep(rough) &&
      width_of(limits_, expected, limits_.bound(expected), size) >= kWidestLimit) {
    tally.keep({rough, expected.element});
  }
}

void Power::weigh(const Expected& expected, Index part, Marks& marks, Tally& tally) const {
  if (marks.rejected != all_damages_) try_damages(expected, part, marks, tally);
  if (expected.sum.length > longest_safe_) consider_width(expected, tally);
  if (flushes_ && expected.sum.magnitude > 0) {
    const double mean = expected.sum.magnitude / static_cast<double>(expected.sum.nonzero);
    tally.faintest_ = std::min(tally.faintest_, {mean, expected.element});
  }
}

void Power::note_use_of(const Bound& limit, const Expected& expected, Tally& tally) const {
  if (tally.too_wide_ || limits_.analysis().columns.terms) return;  // `weigh` sees all of those
  const double least_size =
      flushes_ ? std::fabs(expected.value()) : typical_size(limits_, expected);
  if (width_of(limits_, expected, limit, least_size) >= kWidestLimit &&
      excess_width(limits_, expected) > 0) {
    tally.too_wide_ = expected.element;
  }
}

void Power::note_overflow(const Expected& expected, double value, Tally& tally) const {
  const double toward_it = value > 0 ? expected.value() : -expected.value();
  if (std::isinf(value) && toward_it >= kNearOverflow * max_finite(limits_.dtype())) return;
  if (!tally.overflowed_) tally.overflowed_ = expected.element;
}

std::string Power::name_of(const Answer& answer, Index part) const {
  if (part == Parts::kRest) return answer.name;
  return fmt::format("{} {} of {}", limits_.analysis().parts.noun, part, answer.name);
}

std::string Power::weak_part(const Answer& answer, const Tolerance& tolerance,
                             const Tally& tally) const {
  for (const auto& [key, element] : tally.passing_) {
    const auto [part, damage] = key;
    const Index place = part - Parts::kRest;
    if ((tally.marks_.at(place / Tally::kPage)[place % Tally::kPage].rejected >> damage & 1) != 0)
      continue;
    const Expected expected = limits_.expect(element);
    const double wrong = damaged(expected, round_to(limits_.dtype(), expected.value()), damage);
    return fmt::format("{} would also pass if it were {}{}", name_of(answer, part),
                       kDamages.at(damage), remedy(limits_, tolerance, [&](const Limits& other) {
                         return !passes(other, expected, wrong);
                       }));
  }
  return "";
}

std::string Power::weak_element(const Answer& answer, const Tolerance& tolerance,
                                Index element) const {
  const Expected expected = limits_.expect(element);
  const double width = excess_width(limits_, expected);
  if (width == 0) return "";
  const Index part = part_of(element);
  return fmt::format(
      "the limit on {}{} is {:.0f}% of its typical size, so such an element could be {} and pass{}",
      element_name(answer.name, answer.value.shape(), element),
      part == Parts::kRest ? "" : fmt::format(", in {} {},", limits_.analysis().parts.noun, part),
      100 * width,
      width >= 1     ? "zeroed"
      : width >= 0.5 ? "halved"
                     : "nearly halved",
      remedy(limits_, tolerance,
             [&](const Limits& other) { return excess_width(other, expected) == 0; }));
}

std::string Power::weakness(const Answer& answer, const Tolerance& tolerance, const Tally& tally,
                            const std::vector<Sample>& samples) const {
  std::string reason = weak_part(answer, tolerance, tally);
  if (reason.empty() && tally.overflowed_) {
    const Expected expected = limits_.expect(*tally.overflowed_);
    return fmt::format(
        "{} is NaN or an infinity, which passes for {:g} only because a sum could overflow{}",
        element_name(answer.name, answer.value.shape(), expected.element), expected.value(),
        remedy(limits_, tolerance, [&](const Limits& other) {
          return !passes(other, expected, INFINITY) && !passes(other, expected, -INFINITY);
        }));
  }
  std::vector<Tally::Suspect> suspects = tally.suspects_;
  std::ranges::sort(suspects, std::greater());
  if (std::isfinite(tally.faintest_.first)) suspects.push_back({0, tally.faintest_.second});
  if (tally.too_wide_) suspects.push_back({0, *tally.too_wide_});
  for (size_t i = 0; i < suspects.size() && reason.empty(); ++i) {
    reason = weak_element(answer, tolerance, suspects[i].element);
  }
  // The rough width cannot see the order of the terms, so some of each group are tried as well.
  std::map<Index, int> tried;
  for (size_t i = 0; i < samples.size() && reason.empty(); ++i) {
    if (samples[i].sum.length > longest_safe_ && tried[samples[i].group.id]++ < kSamplesOfGroup) {
      reason = weak_element(answer, tolerance, samples[i].element);
    }
  }
  return reason;
}

}  // namespace kcts
