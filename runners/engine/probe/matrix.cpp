// Measures a matrix unit with sums of a few powers of two, whose results each show one property.
// Then random sums must agree with the model that those properties make.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runners/engine/probe/experiment.hpp"
#include "support/mix.hpp"
#include "tolerances/models/matrix_model.hpp"

namespace kcts::probe {
namespace {

// The products of normal operands reach from 2^-28 to 2^30.
constexpr int kTop = 28;
constexpr int kRange = 56;
constexpr double kBig = power_of_two(kTop);
constexpr int kRandomDots = 512;

class Unit {
 public:
  Unit(Device& device, const Experiment& experiment, DType operands)
      : device_(device), experiment_(experiment), operands_(operands) {}

  /// `start` plus the terms, which are zeros or powers of two, with signs.
  double sum(double start, const std::vector<double>& terms) {
    std::vector<Dot> dots(1);
    dots[0].sum = static_cast<float>(start);
    for (size_t k = 0; k < terms.size(); ++k) {
      if (terms[k] == 0) {
        dots[0].a[k] = encode(operands_, terms[k]);
        continue;
      }
      const double factor = power_of_two(std::ilogb(terms[k]) / 2);
      dots[0].a[k] = encode(operands_, factor);
      dots[0].b[k] = encode(operands_, terms[k] / factor);
    }
    return run(dots)[0].sum;
  }

  std::vector<Dot> run(std::vector<Dot> dots) {
    experiment_.grid[0] = std::ssize(dots);
    experiment_.require_run(device_, std::as_writable_bytes(std::span(dots)));
    return dots;
  }

 private:
  Device& device_;
  Experiment experiment_;
  DType operands_;
};

/// The last n from 1 to `most` up to which `holds(n)` does.
template <class Holds>
int count_while(int most, Holds holds) {
  int n = 0;
  while (n < most && holds(n + 1)) ++n;
  return n;
}

/// A tiny term is lost in the block where two large ones cancel, and survives in the next.
int block_size(Unit& unit) {
  return 1 + count_while(kDepth - 1, [&](int k) {
           std::vector<double> terms(k + 1);
           terms.front() = -kBig;
           terms.back() = power_of_two(kTop - kRange);
           return unit.sum(kBig, terms) == 0;
         });
}

/// The block and alignment of a unit in which equal and opposite terms cancel.
Accumulator plain_unit(Unit& unit) {
  Accumulator model{.block = block_size(unit)};
  model.alignment_bits = count_while(52, [&](int bit) {
    const double small = power_of_two(kTop - bit);
    // With no room in a block for a third term, the small one must show beside the large.
    return model.block > 1 ? unit.sum(kBig, {-kBig, small}) == small
                           : bit <= 23 && unit.sum(kBig, {small}) != kBig;
  });
  return model;
}

/// Where they leave a residue, that is one aligned unit, and each -0 in the block leaves another.
/// The terms come last, so that no later block aligns the residue again.
std::optional<Accumulator> complemented_unit(Unit& unit) {
  std::vector<double> terms(kDepth);
  terms.back() = -kBig;
  const double residue = unit.sum(kBig, terms);
  if (!std::isfinite(residue) || residue >= 0 || residue <= -kBig) return std::nullopt;
  std::fill(terms.begin(), terms.end() - 2, -0.0);
  terms[kDepth - 2] = kBig;
  const double units = unit.sum(0, terms) / residue;
  return Accumulator{.block = units >= 1 && units < kDepth ? 1 + std::llround(units) : 1,
                     .alignment_bits = std::min(kTop - std::ilogb(residue), 52),
                     .order = Accumulator::Order::complemented,
                     .exact = false};
}

/// The error of a sum whose fraction is `multiple` x 2^-bit. Where that is past the alignment,
/// equal terms make the sum carry. 0 if a block has no room for so many.
double error_at(Unit& unit, const Accumulator& known, int bit, double multiple) {
  const int carries = std::max(bit - static_cast<int>(known.alignment_bits), 0);
  // They go in the last block, since another would align the sum again.
  if (carries > 7 || 1 << carries > (kDepth - 1) % known.block + 1) return 0;
  std::vector<double> terms(kDepth);
  std::fill_n(terms.rbegin(), 1 << carries, kBig);
  const double start = multiple * power_of_two(kTop + carries - bit);
  return unit.sum(start, terms) - power_of_two(kTop + carries) - start;
}

std::vector<Dot> random_dots(DType operands) {
  std::vector<Dot> dots(kRandomDots);
  uint64_t count = 0;
  for (size_t i = 0; i < dots.size(); ++i) {
    // From values of one size to values of every size, subnormals among them.
    const auto value = [&, spread = 1 + i % 30] {
      const uint64_t random = mix(0, count++);
      const double significand = static_cast<double>(random >> 40) * power_of_two(-23) - 1;
      return significand * power_of_two(13 - static_cast<int>(random % spread));
    };
    for (int k = 0; k < kDepth; ++k) {
      dots[i].a[k] = encode(operands, value());
      dots[i].b[k] = encode(operands, value());
    }
    dots[i].sum = static_cast<float>(value() * power_of_two(static_cast<int>(i % 23)));
  }
  return dots;
}

int agreements(const Accumulator& model, DType operands, const std::vector<Dot>& given,
               const std::vector<Dot>& got) {
  const auto line = [&](std::span<const uint16_t> bits) {
    std::vector<float> values;
    for (const uint16_t code : bits) values.push_back(static_cast<float>(decode(operands, code)));
    return UnitLine(values, operands, model);
  };
  int count = 0;
  for (size_t i = 0; i < given.size(); ++i) {
    count += line(given[i].a).dot(line(given[i].b), 0, kDepth, given[i].sum, model) == got[i].sum
                 ? 1
                 : 0;
  }
  return count;
}

}  // namespace

Accumulator measure_unit(Device& device, const Experiment& dots, DType operands,
                         Findings& findings) {
  Unit unit(device, dots, operands);
  const std::optional<Accumulator> complemented =
      is_fp8(operands) ? std::nullopt : complemented_unit(unit);
  Accumulator model = complemented ? *complemented : plain_unit(unit);
  model.sum_bits = count_while(23, [&](int bit) { return error_at(unit, model, bit, 1) == 0; });
  // One and a half units in the last place become one or, by ties to even, two.
  model.truncates = error_at(unit, model, static_cast<int>(model.sum_bits) + 1, 3) < 0;
  std::vector<Dot> subnormal(1);
  subnormal[0].a[0] = 1;
  subnormal[0].b[0] = encode(operands, 1);
  model.flushes_subnormals = unit.run(subnormal)[0].sum == 0;

  const std::vector<Dot> given = random_dots(operands);
  const std::vector<Dot> got = unit.run(given);
  const std::string what = fmt::format("the {} matrix unit", is_fp8(operands) ? "FP8" : "f16");
  int best = 0;
  for (size_t order = 0; order < Accumulator::kOrderNames.size(); ++order) {
    model.order = static_cast<Accumulator::Order>(order);
    if ((model.order == Accumulator::Order::complemented) != complemented.has_value()) continue;
    // Where the alignment leaves too few bits to round in those sums, random ones still tell.
    for (int turn = 0; turn < 2; ++turn, model.truncates = !model.truncates) {
      best = std::max(best, agreements(model, operands, given, got));
      if (best < kRandomDots) continue;
      findings.notes.push_back(
          fmt::format("{}: the model gives every bit of {} random sums", what, best));
      model.known = true;
      return model;
    }
  }
  findings.notes.push_back(
      fmt::format("{} seems to have blocks of {}, {} bits of alignment and {} of sum, but no model "
                  "fits: the best gives {} of {} random sums",
                  what, model.block, model.alignment_bits, model.sum_bits, best, kRandomDots));
  return model;
}

}  // namespace kcts::probe
