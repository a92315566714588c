// The steps that put, add or compare rows at the places that an index names.
#include <algorithm>
#include <numeric>

#include "tolerances/traces/nodes.hpp"
#include "tolerances/traces/rules.hpp"
#include "tolerances/traces/sums.hpp"

namespace kcts::traces {
namespace {

/// A row of the source that goes to a row of the result.
struct Arrival {
  Index row;
  Index source : 63;
  bool is_sure : 1;
};

class Scatter : public Node {
 public:
  Scatter(const Step& step, const Nodes& operands, Context& context)
      : Node(step),
        old_(*operands[0]),
        rows_(*operands[1]),
        source_(*operands[2]),
        length_(step.sizes.at(0)),
        context_(context),
        adder_(step) {}

  void prepare() const override {
    const std::scoped_lock lock(mutex_);
    if (starts_.empty()) sort_arrivals();
  }

  void evaluate(const Places& places, const Lanes& out) const override {
    prepare();
    old_.evaluate(places, out);
    std::vector<Partial> partials(places.count);
    std::vector<Index> asked;
    std::vector<std::pair<Index, bool>> lanes;
    const Scratch block;
    const auto flush = [&] {
      if (!asked.empty()) source_.evaluate(Places(asked), block);
      for (Index i = 0; i < std::ssize(asked); ++i)
        take(partials[lanes[i].first], block[i], lanes[i].second);
      asked.clear();
      lanes.clear();
    };
    for (Index done = 0, count = 0; done < places.count; done += count) {
      const Index col = places[done] % length_;
      count = places.is_run() ? std::min(places.count - done, length_ - col) : 1;
      for (const Arrival& arrival : arrivals_at(places[done] / length_)) {
        if (std::ssize(asked) + count > kBlock || count >= kBlock / 8) flush();
        for (Index i = 0; i < count; ++i) {
          asked.push_back(arrival.source * length_ + col + i);
          lanes.emplace_back(done + i, arrival.is_sure);
        }
      }
    }
    flush();
    for (Index i = 0; i < places.count; ++i) {
      if (partials[i].totals.count > 0) out.set(i, finish(partials[i], out[i], places[i]));
    }
  }

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    prepare();
    std::vector<Run> runs = {{&old_, {element, 1}}};
    for (const Arrival& arrival : arrivals_at(element / length_))
      runs.push_back({&source_, {arrival.source * length_ + element % length_, 1}});
    return runs;
  }

  [[nodiscard]] std::optional<Number> combine(std::span<const Number> inputs) const override {
    if (step().operation != Operation::scatter_add) return std::nullopt;
    return adder_.sum(context_.look, inputs);
  }

 private:
  struct Partial {
    Totals totals;
    Number number;  // for a step that does not add
    bool has_sure = false;
  };

  /// What a term is if it may not arrive at all.
  [[nodiscard]] Number perhaps(const Number& term) const {
    if (step().operation == Operation::scatter_put) return term;
    return either(term, Number::exact(step().operation == Operation::scatter_add ? 0 : -kInfinite));
  }

  void take(Partial& partial, const Number& given, bool is_sure) const {
    const Number term = is_sure ? given : perhaps(given);
    partial.has_sure |= is_sure;
    if (step().operation == Operation::scatter_add) return partial.totals.add(term);
    const bool is_first = partial.totals.count++ == 0;
    // Of rows that are put in one place, any may come last.
    partial.number = is_first ? term
                     : step().operation == Operation::scatter_put
                         ? either(term, partial.number)
                         : maximum_of(term, partial.number);
  }

  [[nodiscard]] Number finish(Partial& partial, const Number& old, Index element) const {
    if (step().operation == Operation::scatter_max) return maximum_of(old, partial.number);
    if (step().operation == Operation::scatter_put)
      return partial.has_sure ? partial.number : either(partial.number, old);
    partial.totals.add(old);
    if (context_.look == Look::quick) return adder_.quickly(partial.totals);
    std::vector<Number> terms = numbers_for(element);
    size_t i = 1;
    for (const Arrival& arrival : arrivals_at(element / length_)) {
      if (!arrival.is_sure) terms[i] = perhaps(terms[i]);
      ++i;
    }
    return adder_.closely(terms);
  }

  /// A counting sort, into buckets of so many rows that there are few more buckets than arrivals.
  void sort_arrivals() const {
    std::vector<Arrival> all;
    all.reserve(rows_.size());
    const Scratch block;
    for (Index first = 0; first < rows_.size(); first += kBlock) {
      const Slice part = Slice{0, rows_.size()}.part(first, kBlock);
      rows_.evaluate(part, block);
      for (Index i = 0; i < part.count; ++i) {
        if (block[i].is_point()) {
          all.push_back({static_cast<Index>(block.low[i]), first + i, true});
          continue;
        }
        for (const double row :
             context_.choices.members_of(block[i], kInfinite).value_or(std::vector<double>()))
          all.push_back({static_cast<Index>(row), first + i, false});
      }
    }
    shift_ = std::bit_width<Bits>(size() / length_ / (4 * std::ssize(all) + 1));
    std::vector<Index> starts((size() / length_ >> shift_) + 3);
    for (const Arrival& arrival : all) ++starts[(arrival.row >> shift_) + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    arrivals_.resize(all.size());
    for (const Arrival& arrival : all) arrivals_[starts[(arrival.row >> shift_) + 1]++] = arrival;
    if (shift_ > 0) std::ranges::stable_sort(arrivals_, {}, &Arrival::row);
    starts_ = std::move(starts);
  }

  [[nodiscard]] std::span<const Arrival> arrivals_at(Index row) const {
    const std::span<const Arrival> bucket(arrivals_.data() + starts_[row >> shift_],
                                          arrivals_.data() + starts_[(row >> shift_) + 1]);
    if (shift_ == 0) return bucket;
    const auto own = std::ranges::equal_range(bucket, row, {}, &Arrival::row);
    return {own.begin(), own.end()};
  }

  const Node& old_;
  const Node& rows_;
  const Node& source_;
  Index length_;
  const Context& context_;
  Adder adder_;
  mutable std::mutex mutex_;
  mutable std::vector<Arrival> arrivals_;  // by their row
  mutable std::vector<Index> starts_;      // of each bucket
  mutable int shift_ = 0;
};

}  // namespace

std::unique_ptr<Node> scatter_node(const Step& step, const Nodes& operands, Context& context) {
  return std::make_unique<Scatter>(step, operands, context);
}

}  // namespace kcts::traces
