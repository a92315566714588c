#include "tolerances/traces/nodes.hpp"
#include "tolerances/traces/quick_rules.hpp"
#include "tolerances/traces/rules.hpp"

namespace kcts::traces {
namespace {

class Elementwise : public Node {
 public:
  Elementwise(const Step& step, Nodes operands, Choices& choices)
      : Node(step), operands_(std::move(operands)), choices_(choices) {}

  void evaluate(const Places& places, const Lanes& out) const override {
    std::array<std::optional<Scratch>, kMostOperands> blocks;
    std::array<Lanes, kMostOperands> lanes;
    for (size_t i = 0; i < operands_.size(); ++i) {
      lanes.at(i) = blocks.at(i).emplace();  // NOLINT(cppcoreguidelines-slicing)
      operands_[i]->evaluate(places, lanes.at(i));
    }
    const std::span<const Lanes> operands(lanes.data(), operands_.size());
    if (!apply_quickly(step(), operands, places.count, out)) finish(operands, places.count, out);
  }

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    std::vector<Run> runs;
    for (const Node* operand : operands_) runs.push_back({operand, {element, 1}});
    return runs;
  }

  [[nodiscard]] std::optional<Number> combine(std::span<const Number> inputs) const override {
    return apply(step(), inputs, choices_);
  }

 private:
  /// Does the elements that are flagged. Those under a mask, and ties, often repeat the one before.
  [[gnu::noinline]] void finish(std::span<const Lanes> operands, Index count,
                                const Lanes& out) const {
    std::array<Number, kMostOperands> inputs = {};
    std::array<Number, kMostOperands> values;
    std::optional<Number> last;
    for (Index i = 0; i < count; ++i) {
      if (out.flags[i] == 0) continue;
      for (size_t j = 0; j < operands.size(); ++j) {
        const Number input = operands[j][i];
        if (step().is_integer()) inputs[j].value = input.value;
        // Zeros have signs.
        if (input != inputs[j] || (input.value == 0 && !step().is_integer())) last.reset();
        inputs[j] = input;
        values[j] = Number::exact(input.value);
      }
      if (!last) {
        last = apply(step(), {inputs.data(), operands.size()}, choices_);
      } else if (step().is_integer() && !last->is_point()) {
        last->value = apply(step(), {values.data(), operands.size()}, choices_).value;
      }
      out.set(i, *last);
    }
  }

  Nodes operands_;
  Choices& choices_;
};

}  // namespace

std::unique_ptr<Node> elementwise_node(const Step& step, const Nodes& operands, Context& context) {
  return std::make_unique<Elementwise>(step, operands, context.choices);
}

}  // namespace kcts::traces
