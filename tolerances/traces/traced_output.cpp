#include "tolerances/traces/traced_output.hpp"

#include "reference/numbers/bulk_rounding.hpp"
#include "tolerances/traces/blame.hpp"
#include "tolerances/traces/quick_rules.hpp"

namespace kcts::traces {
namespace {

/// As for a built-in sum, a tolerance of this share of an element's typical size shows nothing.
constexpr double kGross = 0.4;
constexpr Index kShortestRunAstray = 8;

/// The mean size of the values. If they all cancel to nothing, the size of the error is compared
/// with 1 instead.
double typical_size(const Lanes& numbers, Index count) {
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (Index i = 0; i < count; ++i) {
    const double size = std::fabs(numbers.value[i]);
    const bool counts = size < kInfinite && !(size < (numbers.high[i] - numbers.low[i]) * 0x1p-20);
    total += counts ? size : 0;
  }
  return total > 0 ? total / static_cast<double>(count) : 1;
}

class TracedOutput : public TracedValues {
 public:
  TracedOutput(std::shared_ptr<const Graph> graph, Index step, bool is_whole)
      : graph_(std::move(graph)), step_(step), is_whole_(is_whole) {}

  [[nodiscard]] double value(Index element) const override { return at(element).value; }
  [[nodiscard]] Interval interval(Index element) const override { return at(element).range(); }

  void prepare() const override {
    if (is_whole_) graph_->prepare();
  }

  void screen(Slice slice, DType dtype, const std::byte* got, Screening& screening) const override {
    const int width = format_of(dtype).bytes;
    if (slice.step == 1 && is_quick()) {
      return for_each_row_part(slice, kBlock, [&](Slice part, Index done) {
        Recent& recent = block_of(part.first);
        screen(part, recent.block.lanes().from(part.first % kBlock), recent.typical, dtype,
               got + done * width, screening);
      });
    }
    const Scratch block;
    for (Index done = 0; done < slice.count; done += kBlock) {
      const Slice part = slice.part(done, kBlock);
      node().evaluate(part, block);
      screen(part, block, typical_size(block, part.count), dtype, got + done * width, screening);
    }
  }

  [[nodiscard]] std::string blame(Index element) const override {
    const bool ends_in_cast = node().step().operation == Operation::cast;
    Run last = {&node(), {element, 1}};
    while (ends_in_cast && &last.node->step() == &node().step())
      last = last.node->inputs_of(element).front();
    return blame_for(*last.node, element);
  }

 private:
  struct Recent {
    uint64_t owner = 0;
    Index first = 0;
    double typical = 0;
    Block block;
  };

  [[nodiscard]] const Node& node() const { return graph_->node(step_); }
  [[nodiscard]] bool is_quick() const { return graph_->context().look == Look::quick; }

  /// Each thread keeps the last block that it used.
  [[nodiscard]] Recent& block_of(Index element) const {
    thread_local const auto kRecent = std::make_unique<Recent>();
    Recent& recent = *kRecent;
    const Index first = element / kBlock * kBlock;
    if (recent.owner == serial_ && recent.first == first) return recent;
    const Slice slice = Slice{0, node().size()}.part(first, kBlock);
    recent.owner = 0;
    node().evaluate(slice, recent.block.lanes());
    recent.typical = typical_size(recent.block.lanes(), slice.count);
    recent.owner = serial_;
    recent.first = first;
    return recent;
  }

  [[nodiscard]] Number at(Index element) const {
    return is_quick() ? block_of(element).block.lanes()[element % kBlock] : node().at(element);
  }

  [[nodiscard]] bool holds(const Number& number, DType dtype, double got) const {
    if (format_of(dtype).specials == Specials::integer)
      return graph_->context().choices.holds(number, got);
    // A cast to a type that has no infinity has seen to overflow already.
    const bool has_infinity = format_of(dtype).specials == Specials::ieee;
    return number.range()
        .rounded(dtype, has_infinity ? Saturation::none : Saturation::all)
        .holds(got);
  }

  void screen(Slice slice, const Lanes& numbers, double typical, DType dtype, const std::byte* got,
              Screening& screening) const {
    screening.seen += slice.count;
    std::array<float, kBlock> room;
    if (is_within_f32(dtype)) {
      const std::span values(room.data(), slice.count);
      decode_all(dtype, got, values);
      if (plainly_hold(numbers, values, dtype, 2 * kGross * typical)) return;
    }
    const int width = format_of(dtype).bytes;
    // An error that flushing explains, or that is past the type's range, tells nothing.
    const bool is_float = format_of(dtype).specials != Specials::integer;
    const double least = is_float ? 16 * kLeastNormalF32 : 0;
    const double most = is_float ? max_finite(dtype) : kInfinite;
    Index run = 0;
    for (Index i = 0; i < slice.count; ++i) {
      const Number number = numbers[i];
      const Bits bits = load_bits(got + i * width, width);
      const double value = decode(dtype, bits);
      const bool is_the_point = number.is_point() && value == number.low;
      if (!is_the_point && !holds(number, dtype, value)) {
        screening.outside.emplace_back(slice.at(i), bits);
        continue;
      }
      const double size =
          std::max(std::isfinite(number.value) ? std::fabs(number.value) : 0, typical);
      const double span = std::min(number.high, most) - std::max(number.low, -most);
      const bool is_loose = span > std::max(2 * kGross * std::min(size, most), least);
      const bool is_open = (number.flags & kOpen) != 0;
      const bool is_astray = is_loose && !is_open && std::isfinite(number.value) &&
                             value != round_to(dtype, number.value) &&
                             !(std::fabs(value - number.value) <= kGross * size);
      run = is_astray ? run + 1 : 0;
      if (!is_loose) continue;
      ++(is_open ? screening.undecided : screening.loose);
      screening.astray += is_astray ? 1 : 0;
      screening.is_plainly_astray |=
          run >= kShortestRunAstray || (is_astray && !std::isfinite(value));
      if (!screening.example) screening.example = slice.at(i);
    }
  }

  std::shared_ptr<const Graph> graph_;
  Index step_;
  bool is_whole_;
  uint64_t serial_ = new_serial();
};

}  // namespace

std::shared_ptr<const TracedValues> traced_output(std::shared_ptr<const Graph> graph, Index step,
                                                  bool is_whole) {
  return std::make_shared<const TracedOutput>(std::move(graph), step, is_whole);
}

}  // namespace kcts::traces
