// docs/tolerances.md derives these limits.
#include "tolerances/judge/aggregate.hpp"

#include <algorithm>
#include <set>

#include "support/first_error.hpp"
#include "tolerances/judge/symptoms.hpp"

namespace kcts {
namespace {

/// For sub-Gaussian g, E exp(t g^2) <= 1 / sqrt(1 - 2t). By Jensen's inequality that holds for a
/// mean of squares too, however the elements depend on each other. Markov's gives the limit.
double rms_limit() {
  constexpr double kT = 0.49;
  return std::sqrt((-std::log(kFalseAlarmChance) - std::log(1 - 2 * kT) / 2) / kT);
}

/// One side of a zero-mean, unit-variance variable averages at most 1/2. Hoeffding's inequality
/// gives the rest, for two kinds of bias with two signs each.
double bias_limit(double independent_elements) {
  return 0.5 + std::sqrt(2 * std::log(4 / kFalseAlarmChance) / independent_elements);
}

/// How far an element's error lies outside its drift, in units of its noise.
double excess_of(const Sample& sample, const Limits& limits) {
  const Sum& sum = sample.sum;
  const double error = error_before_rounding(limits.dtype(), sample.got, sum.value());
  const double unexplained = std::fabs(error) - finishing_error(sum);
  if (!(unexplained > 0) || sum.scale == 0) return 0;
  const Envelope envelope = envelope_of(limits.analysis(), sample.element, sum, limits.stages());
  const double unscaled = std::copysign(unexplained, error) / sum.scale;
  const double outside = unscaled - std::clamp(unscaled, envelope.drift_low, envelope.drift_high);
  return outside == 0 ? 0 : std::copysign(outside / std::sqrt(envelope.variance), error);
}

struct GroupErrors {
  Index size = 0;
  double count = 0;
  double squares = 0;
  double upward = 0;
  double outward = 0;
  std::set<double> distinct;
};

}  // namespace

AggregateResult judge_aggregate(const std::string& output, const Limits& limits,
                                const std::vector<Sample>& samples) {
  std::vector<double> excess(samples.size());
  FirstError error;
#pragma omp parallel for schedule(dynamic, 16) if (samples.size() > 512)
  for (size_t i = 0; i < samples.size(); ++i) {
    error.guard([&] { excess[i] = excess_of(samples[i], limits); });
  }
  error.rethrow();
  if (std::all_of(excess.begin(), excess.end(), [](double x) { return x == 0; })) return {};

  std::map<Index, GroupErrors> groups;
  for (size_t i = 0; i < samples.size(); ++i) {
    GroupErrors& group = groups[samples[i].group.id];
    const double exact = samples[i].sum.value();
    group.size = samples[i].group.size;
    group.count += 1;
    group.squares += excess[i] * excess[i];
    group.upward += excess[i];
    group.outward += exact < 0 ? -excess[i] : excess[i];
    group.distinct.insert(std::fabs(samples[i].sum.total));
  }

  AggregateResult result;
  for (const auto& [id, group] : groups) {
    // Given one operand of a product, the other's lines are independent: sqrt(size) or more.
    const double independent = std::min(static_cast<double>(group.distinct.size()),
                                        std::ceil(std::sqrt(static_cast<double>(group.size))));
    const auto consider = [&, group_id = id, count = group.count](
                              const char* name, const char* what, double value, double limit) {
      if (std::fabs(value) > limit) result.symptoms.insert(symptom(output, name));
      if (std::fabs(value) / limit <= result.largest_share) return;
      result = {std::fabs(value) / limit,
                fmt::format("{}, group {}: {} is {:.3g} times the accumulator's noise over {} "
                            "elements; the limit is {:.3g}",
                            output, group_id, what, value, count, limit),
                result.symptoms};
    };
    consider("rms", "RMS error", std::sqrt(group.squares / group.count), rms_limit());
    consider("bias", "mean error", group.upward / group.count, bias_limit(independent));
    consider("bias", "mean error away from zero", group.outward / group.count,
             bias_limit(independent));
  }
  return result;
}

}  // namespace kcts
