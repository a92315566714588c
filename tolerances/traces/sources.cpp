// The steps that have no operands.
#include "reference/numbers/bulk_rounding.hpp"
#include "support/error.hpp"
#include "tolerances/traces/nodes.hpp"
#include "tolerances/traces/quick_rules.hpp"
#include "tolerances/traces/rules.hpp"

namespace kcts::traces {
namespace {

class Input : public Node {
 public:
  Input(const Step& step, Tensor tensor) : Node(step), tensor_(std::move(tensor)) {}

  void evaluate(const Places& places, const Lanes& out) const override {
    if (places.list == nullptr && is_within_f32(tensor_.dtype())) {
      std::array<float, kBlock> room;
      if (read_quickly(tensor_.values(places, room.data()), out)) return;
    } else if (format_of(tensor_.dtype()).specials == Specials::integer) {
      for (Index i = 0; i < places.count; ++i) {
        const double value = as_double(tensor_.integer(places[i]), step());
        out.set(i, {value, value, value});
      }
      return;
    } else {
      for (Index i = 0; i < places.count; ++i) out.value[i] = tensor_.value(places[i]);
    }
    for (Index i = 0; i < places.count; ++i) out.set(i, given_number(out.value[i]));
  }

 private:
  Tensor tensor_;
};

class Constant : public Node {
 public:
  explicit Constant(const Step& step) : Node(step), number_(given_number(step.number)) {
    if (step.operation == Operation::unset) number_ = Number::of(0, Interval::anything(), kOpen);
    if (step.is_integer() || step.operation == Operation::unset) return;
    const Interval wide = Intervals::round(number_.range(), DType::f32);
    number_ = Number::of(step.number, Intervals::round(wide, step.dtype), number_.flags);
  }

  void evaluate(const Places& places, const Lanes& out) const override {
    out.fill(places.count, number_);
  }
  [[nodiscard]] std::optional<Number> combine(std::span<const Number>) const override {
    return number_;
  }

 private:
  Number number_;
};

class Positions : public Node {
 public:
  using Node::Node;

  void evaluate(const Places& places, const Lanes& out) const override {
    for (Index i = 0; i < places.count; ++i) {
      const auto place = static_cast<double>(places[i]);
      out.set(i, {place, place, place});
    }
  }
};

}  // namespace

std::unique_ptr<Node> source_node(const Step& step) {
  if (step.tensor) return std::make_unique<Input>(step, *step.tensor);
  if (step.operation == Operation::positions) return std::make_unique<Positions>(step);
  return std::make_unique<Constant>(step);
}

}  // namespace kcts::traces
