// The intervals of long sums, from the bounds that the built-in sums have.
#pragma once

#include "tolerances/bounds/bound.hpp"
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
  friend class RecentLeeway;

  [[nodiscard]] bool is_statistical(Index count) const;
  [[nodiscard]] Leeway leeway_of(double total, double magnitude, Index count) const;
  [[nodiscard]] Number off_by(const Totals& totals, double below, double above) const;

  const Step& step_;
  std::vector<Stage> stages_;
  double deviations_;
};

/// Adder::quickly for many sums of one length. It rounds their totals and magnitudes toward zero,
/// to a few bits, so that most share a leeway with an earlier one.
class RecentLeeway {
 public:
  RecentLeeway(const Adder& adder, Index count) : adder_(adder), count_(count) {}

  Number sum(const Totals& totals);

 private:
  struct Entry {
    double total = 0;
    double magnitude = 0;
    Leeway leeway = {0, 0};
  };

  const Adder& adder_;
  Index count_;
  std::vector<Entry> entries_ = std::vector<Entry>(1024);
};

}  // namespace kcts::traces
