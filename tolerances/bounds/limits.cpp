// docs/tolerances.md derives these limits.
#include "tolerances/bounds/limits.hpp"

#include <algorithm>

#include "reference/tensors/memo.hpp"

namespace kcts {

Limits::Limits(Analysis analysis, std::vector<Stage> stages, DType dtype, Index elements)
    : analysis_(std::move(analysis)),
      stages_(std::move(stages)),
      dtype_(dtype),
      elements_(elements),
      deviations_(deviations_among(elements)) {
  if (!analysis_.columns.terms) return;
  leeway_of_column_ = memoized(
      analysis_.columns.count,
      [terms_of = analysis_.columns.terms, stage = stages_.back(), deviations = deviations_,
       are_exponentials = analysis_.share != nullptr](Index column) {
        return envelope_of_rounded(terms_of(column), stage, are_exponentials).leeway(deviations);
      });
}

Expected Limits::expect(Index element) const {
  if (!analysis_.share) return {element, analysis_.sum(element)};
  const Share share = analysis_.share(element);
  return {element, {.length = std::max<Index>(share.length, 1)}, share};
}

Bound Limits::bound(const Expected& expected) const {
  return expected.share ? bound_for(*expected.share, stages_) : bound_for(expected.sum, stages_);
}

Bound Limits::with_flushing(const Expected& expected, const Bound& bound) const {
  if (!flushes()) return bound;
  Bound wider = bound;
  double lost = 0;
  for (const Term& term : analysis_.terms(expected.element)) {
    if (!term.has_subnormal_factor) continue;
    if (std::isfinite(term.value)) {
      lost += std::fabs(term.value);
    } else {  // infinity times what is now zero
      wider.may_overflow_up = wider.may_overflow_down = true;
    }
  }
  if (lost == 0) return wider;
  // What is left of the sum cancels in other ways, so its partial sums may be as large as any.
  Sum rest = expected.sum;
  rest.total = rest.magnitude;
  wider.error =
      bound_for(rest, stages_).error + lost * std::fabs(rest.scale) * (1 + power_of_two(-20));
  return wider;
}

Bound Limits::screen(const Expected& expected) const {
  if (!leeway_of_column_) {
    return bound_for(expected.sum, stages_,
                     rough_envelope_of(expected.sum, stages_).leeway(deviations_));
  }
  // The last two roundings.
  const double exact = expected.value();
  return {exact, std::fabs(exact) * power_of_two(-stages_.back().fraction_bits()), false, false};
}

Bound Limits::likely(const Expected& expected) const {
  if (leeway_of_column_) {
    const Leeway leeway = leeway_of_column_(analysis_.columns.of(expected.element));
    return expected.share ? bound_for(*expected.share, stages_, leeway)
                          : bound_with_rounded_products(expected.sum, stages_.back(), leeway);
  }
  const Leeway exact =
      envelope_of(analysis_, expected.element, expected.sum, stages_).leeway(deviations_);
  const Leeway rough = rough_envelope_of(expected.sum, stages_).leeway(deviations_);
  return bound_for(expected.sum, stages_,
                   Leeway{std::max(exact.below, rough.below), std::max(exact.above, rough.above)});
}

}  // namespace kcts
