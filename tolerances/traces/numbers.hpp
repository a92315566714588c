// What a trace knows of each element, one at a time and in blocks.
#pragma once

#include <deque>
#include <mutex>

#include "tolerances/intervals/interval.hpp"

namespace kcts::traces {

using Flags = uint64_t;  // as wide as the doubles, so that loops over both are vectorised
inline constexpr Flags kMayBeNan = 1;
/// It follows from a choice that the intervals leave open.
inline constexpr Flags kOpen = 2;
/// An input that is subnormal in f32, which arithmetic may take for zero.
inline constexpr Flags kFaint = 4;
/// The bits from here on number an integer's set of Choices, or are 0.
inline constexpr int kSetShift = 3;

/// The value in f64, and the interval in which any honest evaluation has it.
struct Number {
  double value;
  double low;
  double high;
  Flags flags = 0;

  static Number of(double value, const Interval& range, Flags flags = 0) {
    return {value, range.low, range.high, flags | (range.has_nan ? kMayBeNan : 0)};
  }
  static Number exact(double value) { return of(value, Interval::point(value)); }

  [[nodiscard]] Interval range() const { return {low, high, (flags & kMayBeNan) != 0}; }
  [[nodiscard]] bool is_point() const { return low == high && (flags & kMayBeNan) == 0; }
  [[nodiscard]] double width() const { return low < high ? high - low : 0; }

  bool operator==(const Number&) const = default;
};

/// Either of the two, with the value of the first.
inline Number either(const Number& a, const Number& b) {
  const Interval both = hull(a.range(), b.range());
  const Flags kept = (a.flags | b.flags) & (kOpen | kFaint);
  return Number::of(a.value, both, both.low < both.high ? kept | kOpen : kept);
}

/// The sets of values that open integers may have. Any thread may add one.
class Choices {
 public:
  /// An integer that is one of `members`, in any order and with repeats.
  Number one_of(double value, std::vector<double> members);
  /// In rising order. Nothing if it is known only by an interval of more than `most` integers.
  [[nodiscard]] std::optional<std::vector<double>> members_of(const Number& number,
                                                              double most) const;
  [[nodiscard]] bool holds(const Number& number, double value) const;

 private:
  [[nodiscard]] const std::vector<double>& set_of(const Number& number) const;

  mutable std::mutex mutex_;
  std::deque<std::vector<double>> sets_;
};

inline constexpr Index kBlock = 256;

/// Room for up to kBlock numbers, with each member of Number in an array of its own.
struct Lanes {
  double* value;
  double* low;
  double* high;
  Flags* flags;

  [[nodiscard]] Lanes from(Index i) const { return {value + i, low + i, high + i, flags + i}; }
  [[nodiscard]] Number operator[](Index i) const { return {value[i], low[i], high[i], flags[i]}; }
  void set(Index i, const Number& number) const {
    value[i] = number.value;
    low[i] = number.low;
    high[i] = number.high;
    flags[i] = number.flags;
  }
  void fill(Index count, const Number& number) const;
  void copy_from(const Lanes& other, Index count) const;
};

struct alignas(64) Block {
  std::array<double, kBlock> value;
  std::array<double, kBlock> low;
  std::array<double, kBlock> high;
  std::array<Flags, kBlock> flags;

  Lanes lanes() { return {value.data(), low.data(), high.data(), flags.data()}; }
};

/// A block from the thread's own pool. On the stack, a long chain of steps would overflow it.
class Scratch : public Lanes {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

 private:
  std::unique_ptr<Block> block_;
};

/// Up to kBlock elements of a step: a slice, or else a list.
struct Places : Slice {
  const Index* list = nullptr;

  Places(Slice slice) : Slice(slice) {}
  /// A slice, if they are evenly spaced. Otherwise the list must outlive this.
  explicit Places(std::span<const Index> elements);

  [[nodiscard]] Index operator[](Index i) const { return list == nullptr ? at(i) : list[i]; }
  [[nodiscard]] bool is_run() const { return list == nullptr && (step == 1 || count == 1); }
};

}  // namespace kcts::traces
