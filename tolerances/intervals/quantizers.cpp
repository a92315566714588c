// What a quantizer may give if it has promised no formula, or computes what it quantizes.
#include <algorithm>
#include <cmath>

#include "reference/quantizers/nvfp4.hpp"
#include "reference/quantizers/presets.hpp"
#include "tolerances/intervals/forms.hpp"

namespace kcts {
namespace {

/// The longest way from amax to a scale, or from x to q, is two approximate divisions.
constexpr double kSlack = 4 * kUlp + power_of_two(-40);
/// exp2(ceil(log2(s))) rounds a logarithm of up to 128 to f32.
constexpr double kLogarithmSlack = power_of_two(-17);
/// Between these, a scale and its reciprocal are both normal, and every formula works.
constexpr double kLeastSound = power_of_two(-125);
constexpr double kLargestSound = power_of_two(125);

Interval clamped(const Interval& a, double least, double most) {
  const auto clamp = [&](double end) { return std::min(std::max(end, least), most); };
  return {clamp(a.low), clamp(a.high)};
}

Interval times(const Interval& a, double factor) { return {a.low * factor, a.high * factor}; }

double power_of_two_from(double value) {
  if (value == 0 || std::isinf(value)) return value;
  const double below = power_of_two(std::ilogb(value));
  return below == value ? value : 2 * below;
}

/// Adds a scale as a kernel may compute it.
void add_scale(IntervalSet& scales, const Interval& ideal, bool pow2) {
  if (!pow2) return scales.push_back(widened(ideal, kSlack));
  const double low = power_of_two_from(ideal.low * (1 - kLogarithmSlack));
  const double high = power_of_two_from(ideal.high * (1 + kSlack));
  if (high > 2 * low) return scales.push_back({low, high});
  scales.insert(scales.end(), {{low, low}, {high, high}});
}

/// Each group's largest magnitude, and whether it may have a NaN.
std::function<Interval(Index)> amaxes_of(const std::shared_ptr<const QuantizedGroups>& groups,
                                         const std::function<Interval(Index)>& x) {
  if (!groups->source.formula)
    return [groups](Index group) { return Interval::point(groups->amax(group)); };
  const Grouping& grouping = groups->grouping;
  return memoized(grouping.down * grouping.across, [x, grouping](Index group) {
    Interval largest{0, 0};
    for (const Slice slice : grouping.slices(group)) {
      for (Index i = 0; i < slice.count; ++i) {
        const Interval size = magnitude(x(slice.at(i)));
        largest = {std::max(largest.low, size.low), std::max(largest.high, size.high),
                   largest.has_nan || size.has_nan};
      }
    }
    return largest;
  });
}

class GroupValues {
 public:
  explicit GroupValues(std::shared_ptr<const QuantizedGroups> groups)
      : groups_(std::move(groups)),
        x_(intervals_of(groups_->source.formula.value_or(groups_->source.x))),
        amax_(amaxes_of(groups_, x_)),
        floors_{{0, 0}} {
    if (groups_->recipe.formula == Recipe::Formula::any)
      std::ranges::copy(known_floors(groups_->recipe.max), std::back_inserter(floors_));
  }

  [[nodiscard]] IntervalSet scales(Index group) const {
    if (groups_->is_unspecified(group)) return {Interval::anything()};
    if (groups_->is_exact()) return {};
    const Recipe& recipe = groups_->recipe;
    const Interval largest = amax_(group);
    if (largest.has_nan || std::isinf(largest.high)) return {{0, kInfinite, true}};
    IntervalSet all;
    // Another library's floor changes nothing but in a group that is tiny.
    for (const Floors& floors : floors_) {
      const Interval ratio =
          times(clamped(largest, std::max(recipe.amax_floor, floors.of_amax), recipe.amax_cap),
                1.0 / recipe.max);
      const double floor = std::max(recipe.scale_floor, floors.of_scale);
      add_scale(all, clamped(ratio, floor, kInfinite), recipe.pow2);
      if (std::max(ratio.high, floor) > kLargestSound)
        all.push_back({kLargestSound, kInfinite, true});
      if (ratio.low >= kLeastSound) continue;
      // Whatever restores the zeros will do for them. A multiplier that overflows is replaced.
      all.push_back({0, ratio.low == 0 ? 1 : 2 * kLeastSound});
      for (const double instead : {1.0, 1 / max_finite(DType::f16)})
        add_scale(all, {instead, instead}, recipe.pow2);
    }
    return all;
  }

  [[nodiscard]] IntervalSet elements(Index i) const {
    const Index group = groups_->grouping.group_of(i);
    // Under a scale of zero, every finite code means zero.
    const Interval finite = {-kInfinite, kInfinite};
    if (groups_->is_exact())
      return groups_->recipe.converted(groups_->working_scale(group)) == 0 ? IntervalSet{finite}
                                                                           : IntervalSet();
    const Interval x = x_(i);
    if (x.has_nan) return {Interval::anything()};
    const std::optional<float> actual = groups_->actual_scale(group);
    IntervalSet all;
    for (const Interval& scale : actual ? IntervalSet{Interval::point(*actual)} : scales(group)) {
      if (scale.has_nan || scale.low < kLeastSound / 2 || scale.high > 2 * kLargestSound) {
        // The multiplier may be 0 or infinite, and 0 times infinity is NaN.
        const bool may_be_nan = scale.has_nan || std::isinf(magnitude(x).high) || x.holds(0);
        all.push_back(may_be_nan && !is_all_zeros(group) ? Interval::anything() : finite);
        continue;
      }
      const Interval quotient =
          widened(hull(times(x, 1 / scale.low), times(x, 1 / scale.high)), kSlack);
      const double max = groups_->recipe.max;
      all.push_back(hull(quotient, clamped(quotient, -max, max)));
    }
    return all;
  }

 private:
  [[nodiscard]] bool is_all_zeros(Index group) const {
    const Recipe& recipe = groups_->recipe;
    const bool has_sound_cap = recipe.amax_cap / recipe.max >= kLeastSound;
    return !groups_->is_static() && recipe.amax_floor == 0 && recipe.scale_floor == 0 &&
           has_sound_cap && amax_(group).high == 0 && !amax_(group).has_nan;
  }

  std::shared_ptr<const QuantizedGroups> groups_;
  std::function<Interval(Index)> x_;
  std::function<Interval(Index)> amax_;
  std::vector<Floors> floors_;
};

std::shared_ptr<const TracedValues> traced_in(const QuantizedGroups& groups) {
  return groups.source.formula ? groups.source.formula->node().traced : nullptr;
}

/// The element that gives a group its scale.
Index peak_of(const QuantizedGroups& groups, Index group) {
  std::pair<double, Index> peak = {-1, 0};
  for (const Slice slice : groups.grouping.slices(group)) {
    for (Index i = 0; i < slice.count; ++i)
      peak = std::max(peak, {std::fabs(groups.source.x.value(slice.at(i))), slice.at(i)});
  }
  return peak.second;
}

IntervalSet nvfp4_scales(const Nvfp4Blocks& blocks, Index block) {
  const double ratio = double{blocks.global.factor} * blocks.amax(block) / kLargestE2m1;
  if (ratio == 0) return {{0, kInfinite}};
  // torchao has no subnormal scales, and a kernel may keep them from zero.
  const auto at_least = [&](double floor) { return Interval::point(std::max(ratio, floor)); };
  return {widened({ratio, ratio}, kSlack), at_least(least_normal(DType::e4m3fn)),
          at_least(decode(DType::e4m3fn, 1))};
}

}  // namespace

Enclosure enclose(const GroupScales& scales) {
  const GroupValues values(scales.groups);
  if (!scales.are_inverted) {
    return {.of = [values](Index group) { return values.scales(group); },
            .traced = traced_in(*scales.groups),
            .deciding = [groups = scales.groups](Index group) { return peak_of(*groups, group); }};
  }
  return {[values, groups = scales.groups](Index group) {
    const double returned = groups->actual_scale(group).value_or(0);
    if (returned >= kLeastSound && returned <= kLargestSound)
      return IntervalSet{widened(Interval::point(1 / returned), kSlack)};
    IntervalSet all = values.scales(group);
    for (Interval& one : all) one = {1 / one.high, 1 / std::max(one.low, 0.0), one.has_nan};
    return all;
  }};
}

Enclosure enclose(const GroupElements& elements) {
  return {[values = GroupValues(elements.groups)](Index i) { return values.elements(i); },
          Saturation::all, elements.groups->source.formula.has_value(), false,
          traced_in(*elements.groups)};
}

Enclosure enclose(const Nvfp4Scales& scales) {
  return {[blocks = scales.blocks](Index block) { return nvfp4_scales(*blocks, block); },
          Saturation::all};
}

Enclosure enclose(const Nvfp4Elements& elements) {
  const auto of = [blocks = elements.blocks](Index i) {
    const Index block = blocks->grouping.group_of(i);
    std::vector<double> scales;
    if (const std::optional<float> returned = blocks->returned_scale(block)) {
      scales = {*returned};
    } else {
      for (const Interval& one : nvfp4_scales(*blocks, block)) {
        for (const double end : {one.low, one.high})
          scales.push_back(decode(DType::e4m3fn, encode(DType::e4m3fn, end, Saturation::all)));
      }
    }
    // AITER divides by the scale before it is rounded, and has no floor.
    const double factor = blocks->global.factor;
    const Interval unrounded = Interval::point(factor * blocks->amax(block) / kLargestE2m1);
    if (widened(unrounded, kSlack).rounded(DType::e4m3fn, Saturation::all).holds(scales.front()))
      scales.push_back(unrounded.low);
    IntervalSet all;
    for (const double scale : scales) {
      const Interval quotient = Interval::point(blocks->x.value(i) * factor / scale);
      if (scale > 0) all.push_back(widened(quotient, kSlack));
    }
    if (scales.front() == 0) all.push_back(Interval::anything());
    return all;
  };
  return {of, Saturation::all};
}

}  // namespace kcts
