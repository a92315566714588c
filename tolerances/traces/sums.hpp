// The intervals of long sums, from the bounds that the built-in sums have.
#pragma once

#include "tolerances/bounds/tolerance.hpp"
#include "tolerances/sums/sum.hpp"
#include "tolerances/traces/node.hpp"

namespace kcts::traces {

/// All that the quick look knows of some terms.
struct Totals {
  double value = 0;
  double low = 0;
  double high = 0;
  double magnitude = 0;
  Flags flags = 0;
  Index count = 0;

  void add(const Number& term);
  void add(const Lanes& terms, Index more);
  void merge(const Totals& other);
};

/// Says whether a term has a subnormal factor, and how large a matrix unit then takes it to be.
using Nominal = std::function<Term(Index term, double value)>;

/// How the terms of one step's sums are added.
class Adder {
 public:
  /// The step's `number` is how many roundings of the terms it allows besides.
  explicit Adder(const Step& step, std::vector<Stage> stages = {{}});

  /// The worst case, in f32.
  [[nodiscard]] Number at_worst(const Totals& totals) const;
  [[nodiscard]] Number quickly(const Totals& totals) const;
  [[nodiscard]] Number closely(std::span<const Number> terms,
                               const Nominal& nominal = nullptr) const;
  [[nodiscard]] Number sum(Look look, std::span<const Number> terms) const;

 private:
  [[nodiscard]] Number off_by(const Totals& totals, double below, double above) const;

  const Step& step_;
  std::vector<Stage> stages_;
  double deviations_;
};

}  // namespace kcts::traces
