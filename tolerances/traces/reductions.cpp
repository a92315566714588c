// The steps that run along an axis: sums, maxima, products and running sums.
#include "reference/numbers/vectorised.hpp"
#include "support/first_error.hpp"
#include "tolerances/traces/nodes.hpp"
#include "tolerances/traces/quick_rules.hpp"
#include "tolerances/traces/rules.hpp"
#include "tolerances/traces/sums.hpp"

namespace kcts::traces {
namespace {

/// About how many of the operand's elements go into a page.
constexpr Index kPageTerms = 1 << 16;

/// The largest of some numbers, with the interface of Totals.
struct Largest {
  Number number = Number::exact(-kInfinite);

  void add(const Number& term) { number = maximum_of(number, term); }
  void merge(const Largest& other) { add(other.number); }
  void add(const Lanes& terms, Index count) {
    Number plain = {};
    vectorised([&plain, terms, count] {
      double value = -kInfinite;
      double low = value;
      double high = value;
      Flags any = 0;
#pragma omp simd reduction(max : value, low, high) reduction(| : any)
      for (Index i = 0; i < count; ++i) {
        value = value > terms.value[i] ? value : terms.value[i];
        low = low > terms.low[i] ? low : terms.low[i];
        high = high > terms.high[i] ? high : terms.high[i];
        any |= terms.flags[i];
      }
      plain = {value, low, high, any};
    });
    if (plain.flags == 0) return add(plain);
    for (Index i = 0; i < count; ++i) add(terms[i]);
  }
};

class Reduction : public PagedNode {
 public:
  Reduction(const Step& step, const Node& operand, Look look)
      : PagedNode(step, tiling_of(step, look)),
        operand_(operand),
        length_(step.sizes.at(0)),
        inner_(step.sizes.at(1)),
        look_(look),
        adder_(step) {}

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    return {{&operand_, {element / inner_ * length_ * inner_ + element % inner_, length_, inner_}}};
  }

  [[nodiscard]] std::optional<Number> combine(std::span<const Number> terms) const override {
    if (step().operation == Operation::sum) return adder_.sum(look_, terms);
    if (step().operation == Operation::product) return multiplied(terms);
    Largest largest;
    for (const Number& term : terms) largest.add(term);
    return largest.number;
  }

 private:
  static bool goes_by_element(const Step& step, Look look) {
    return step.operation == Operation::product || step.sizes.at(0) == 0 ||
           (look == Look::close && step.operation == Operation::sum);
  }

  static Tiling tiling_of(const Step& step, Look look) {
    const Index inner = step.sizes.at(1);
    if (goes_by_element(step, look)) return {1, step.size, 1, 1};
    if (inner > 1) return {1, inner, 1, kBlock};
    return {1, step.size, 1, std::clamp<Index>(kPageTerms / step.sizes.at(0), 1, 4 * kBlock)};
  }

  /// In any order each factor is rounded once, but a partial product may leave the range of f32.
  [[nodiscard]] Number multiplied(std::span<const Number> factors) const {
    Number all = Number::exact(1);
    std::array<Interval, 2> extremes = {{{1, 1}, {1, 1}}};
    for (const Number& factor : factors) {
      const Interval range = flushable(factor);
      all = Number::of(all.value * factor.value, all.range() * range,
                       (all.flags | factor.flags) & kOpen);
      Interval& extreme = extremes[magnitude(range).high > 1 ? 1 : 0];
      if (!range.holds(0)) extreme = extreme * magnitude(range);
    }
    if (step().is_integer()) return Number::exact(all.value);
    if (std::isinf(extremes[1].high)) return Number::of(all.value, Interval::anything());
    return extremes[0].low == 0 ? Number::of(all.value, hull(all.range(), {0, 0})) : all;
  }

  void compute(const Tile& tile, std::span<Number> numbers) const override {
    if (goes_by_element(step(), look_)) {
      numbers[0] = from_inputs(tile.left);
    } else if (step().operation == Operation::largest) {
      reduce<Largest>(tile, numbers, [](const Largest& largest) { return largest.number; });
    } else {
      reduce<Totals>(tile, numbers, [&](const Totals& totals) { return adder_.quickly(totals); });
    }
  }

  template <class Partial, class Finish>
  void reduce(const Tile& tile, std::span<Number> numbers, Finish finish) const {
    std::vector<Partial> partials(tile.cols);
    if (inner_ > 1) {
      const Scratch block;
      for (Index k = 0; k < length_; ++k) {
        operand_.evaluate(Slice{(tile.matrix * length_ + k) * inner_ + tile.left, tile.cols},
                          block);
        for (Index i = 0; i < tile.cols; ++i) partials[i].add(block[i]);
      }
    } else if (length_ <= kPageTerms) {
      add_rows({tile.left * length_, tile.cols * length_}, tile.left, std::span(partials));
    } else {
      std::vector<Partial> pieces(ceil_div(length_, kPageTerms));
      FirstError error;
#pragma omp parallel for schedule(static)
      for (Index i = 0; i < std::ssize(pieces); ++i) {
        const Slice piece = Slice{tile.left * length_, length_}.part(i * kPageTerms, kPageTerms);
        error.guard([&] { add_rows(piece, tile.left, std::span(pieces).subspan(i)); });
      }
      error.rethrow();
      for (const Partial& piece : pieces) partials[0].merge(piece);
    }
    std::ranges::transform(partials, numbers.begin(), finish);
  }

  template <class Partial>
  void add_rows(Slice terms, Index first_row, std::span<Partial> rows) const {
    const Scratch block;
    for (Index done = 0; done < terms.count; done += kBlock) {
      const Slice part = terms.part(done, kBlock);
      operand_.evaluate(part, block);
      for_each_row_part(part, length_, [&](Slice run, Index lane) {
        Partial& row = rows[run.first / length_ - first_row];
        if (run.count >= 16) return row.add(block.from(lane), run.count);
        for (Index i = 0; i < run.count; ++i) row.add(block[lane + i]);
      });
    }
  }

  const Node& operand_;
  Index length_;
  Index inner_;
  Look look_;
  Adder adder_;
};

class RunningSum : public PagedNode {
 public:
  RunningSum(const Step& step, const Node& operand)
      : PagedNode(step,
                  {1, step.size, 1,
                   step.sizes.at(0) * ceil_div(kBlock, std::max<Index>(step.sizes.at(0), 1))}),
        operand_(operand),
        length_(step.sizes.at(0)),
        adder_(step) {}

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    return {{&operand_, {element / length_ * length_, element % length_ + 1}}};
  }

  [[nodiscard]] std::optional<Number> combine(std::span<const Number> terms) const override {
    Totals totals;
    for (const Number& term : terms) totals.add(term);
    return adder_.at_worst(totals);
  }

 private:
  void compute(const Tile& tile, std::span<Number> numbers) const override {
    std::vector<Number> terms;
    terms.reserve(tile.cols);
    operand_.append({tile.left, tile.cols}, terms);
    for (Index first = 0; first < tile.cols; first += length_) {
      Totals totals;
      for (Index i = first; i < first + length_; ++i) {
        totals.add(terms[i]);
        numbers[i] = adder_.at_worst(totals);
      }
    }
  }

  const Node& operand_;
  Index length_;
  Adder adder_;
};

}  // namespace

std::unique_ptr<Node> reduction_node(const Step& step, const Node& operand, Context& context) {
  if (step.operation == Operation::running_sum) return std::make_unique<RunningSum>(step, operand);
  return std::make_unique<Reduction>(step, operand, context.look);
}

}  // namespace kcts::traces
