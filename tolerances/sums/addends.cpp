// Sums whose terms the reference lists.
#include <algorithm>

#include "reference/numbers/reductions.hpp"
#include "reference/tensors/streamed_sums.hpp"
#include "tolerances/sums/analysis.hpp"

namespace kcts {

Analysis analyse_form(const Addends& addends, const Tensor& output) {
  Analysis analysis{.operands = output.dtype(),
                    .parts = addends.parts,
                    .start = addends.start,
                    .is_copy = addends.is_copy,
                    .adds_nothing = addends.adds_nothing};
  analysis.sum = [terms_of = addends.terms, multiplications = addends.multiplications](Index i) {
    const std::vector<double> terms = terms_of(i);
    Sum sum{.total = sum_of(terms)};
    for (const double term : terms) {
      if (multiplications == 0 && static_cast<float>(term) != term && !std::isnan(term))
        refuse("the reference adds {}, which is not an f32, but declares no multiplications", term);
      sum.note(Term::plain(term));
    }
    sum.allow_roundings(multiplications);
    return sum;
  };
  analysis.terms = [terms_of = addends.terms](Index i) {
    const std::vector<double> values = terms_of(i);
    std::vector<Term> terms(values.size());
    std::ranges::transform(values, terms.begin(), Term::plain);
    return terms;
  };
  analysis.group = [size = output.size()](Index) { return Group{0, size}; };
  if (!addends.neighbours || addends.multiplications > 0) return analysis;
  analysis.neighbours = [addends](Index first, std::span<Sum> sums) {
    const Index count = std::min(std::ssize(sums), addends.row_length - first % addends.row_length);
    std::fill_n(sums.begin(), count, Sum());
    addends.neighbours(first, count, [&](Index from, std::span<const float> terms) {
      for (size_t j = 0; j < terms.size(); ++j) sums[from - first + j].add(terms[j]);
    });
    return count;
  };
  return analysis;
}

Analysis analyse_form(const WeightsAndCounts& form, const Tensor& output) {
  const auto sums = std::make_shared<StreamedSums<Sum>>(form.weights, form.indices, form.rows);
  const auto sum_at = [sums](Index i) -> Sum {
    const Sum& weights = sums->of(i / 2);
    if (i % 2 == 0) return weights;
    const auto count = static_cast<double>(weights.length);
    return {.total = count,
            .magnitude = count,
            .quantum = 1,
            .length = weights.length,
            .nonzero = weights.length};
  };
  return {.operands = output.dtype(), .parts = form.parts, .sum = sum_at};
}

}  // namespace kcts
