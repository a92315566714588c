#include "tolerances/intervals/allowed_values.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"
#include "tolerances/intervals/forms.hpp"
#include "tolerances/intervals/traced.hpp"

namespace kcts {

struct AllowedValues::Parts {
  Answer answer;
  Enclosure enclosure;
  DType dtype;  // of a number
  int bits;     // likewise
  int per_element;

  [[nodiscard]] IntervalSet set_of(Index element, int part) const {
    const Index number = element * per_element + part;
    const Index index = answer.latitude->index ? answer.latitude->index(number) : number;
    return index == Latitude::kPadding ? IntervalSet() : enclosure.of(index);
  }
  [[nodiscard]] Bits code(Bits all, int part) const {
    return per_element == 1 ? all : all >> part * bits & ((Bits{1} << bits) - 1);
  }
};

AllowedValues::AllowedValues(const Answer& answer) {
  const DType dtype = answer.latitude->packs.value_or(answer.value.dtype());
  const int bits = dtype == DType::e2m1 ? 4 : 8 * format_of(dtype).bytes;
  parts_ = std::make_shared<const Parts>(Parts{
      answer, std::visit([](const auto& form) { return enclose(form); }, answer.latitude->form),
      dtype, bits, 8 * format_of(answer.value.dtype()).bytes / bits});
}

bool AllowedValues::accept(Index element, Bits got) const {
  const Parts& p = *parts_;
  const Bits want = p.answer.value.bits(element);
  for (int part = 0; part < p.per_element; ++part) {
    // A choice is right only beside the others of its row.
    if (p.code(got, part) == p.code(want, part) && !p.enclosure.is_complete) continue;
    const double value = decode(p.dtype, p.code(got, part));
    if (std::ranges::none_of(p.set_of(element, part), [&](const Interval& interval) {
          // An interval of all values takes in the infinities that a saturating cast never gives.
          return (interval.has_nan && interval.holds(value)) ||
                 interval.rounded(p.dtype, p.enclosure.saturation).holds(value);
        })) {
      return false;
    }
  }
  return true;
}

std::string AllowedValues::describe(Index element) const {
  constexpr size_t kMostShown = 3;
  const Parts& p = *parts_;
  if (format_of(p.dtype).specials == Specials::integer) {
    const bool is_known =
        traced() != nullptr && traced()->interval(element).low == traced()->interval(element).high;
    return is_known ? "must be exact" : "is not among the right choices";
  }
  std::vector<std::string> parts;
  for (int part = 0; part < p.per_element; ++part) {
    std::vector<std::string> ranges;
    for (const Interval& one : p.set_of(element, part)) {
      if (one.low == -kInfinite && one.high == kInfinite)
        return one.has_nan && traced() != nullptr ? "may be anything" : "must be finite";
      const std::string range = !one.has_numbers() ? "NaN"
                                : one.low == one.high
                                    ? fmt::format("{:.9g}", one.low)
                                    : fmt::format("{:.9g} to {:.9g}", one.low, one.high);
      if (std::ranges::count(ranges, range) == 0 && ranges.size() < kMostShown)
        ranges.push_back(range);
    }
    parts.push_back(ranges.empty() ? "must be exact" : "must round from " + join(ranges, ", or "));
  }
  return join(parts, "; ");
}

std::optional<AllowedValues::Range> AllowedValues::range(Index element) const {
  const Parts& p = *parts_;
  if (p.per_element > 1) return std::nullopt;
  Interval all = Interval::point(p.answer.value.value(element));
  for (const Interval& one : p.set_of(element, 0)) all = hull(all, one);
  const Interval codes = all.rounded(p.dtype, p.enclosure.saturation);
  return Range{codes.low, codes.high, all.has_nan};
}

const TracedValues* AllowedValues::traced() const { return parts_->enclosure.traced.get(); }

std::string AllowedValues::blame(Index element) const {
  const auto& deciding = parts_->enclosure.deciding;
  return traced() == nullptr ? "" : traced()->blame(deciding ? deciding(element) : element);
}

std::string AllowedValues::weakness() const {
  constexpr Index kSamples = 64;
  const Answer& answer = parts_->answer;
  if (!parts_->enclosure.may_be_loose || parts_->per_element > 1) return "";
  const Index size = answer.value.size();
  // A user's formula may have sums, of which a few cancel by chance.
  Index spared = traced() == nullptr ? 0 : std::min(size, kSamples) / 4;
  for (Index i = 0; i < size; i += ceil_div(size, kSamples)) {
    if (answer.is_unspecified && answer.is_unspecified(i)) continue;
    const double want = std::fabs(answer.value.value(i));
    if (!std::isfinite(want) || want < 4 * least_normal(parts_->dtype)) continue;
    if (accept(i, 0) && spared-- == 0) {
      return answer.name +
             (traced() != nullptr
                  ? " would pass as zeros; " + blame(i)
                  : " would pass as zeros, since a step of its formula may overflow or "
                    "underflow on these inputs");
    }
  }
  return "";
}

}  // namespace kcts
