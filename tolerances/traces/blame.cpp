// Walks from an element to its inputs, each time to the one that widens it most.
#include "tolerances/traces/blame.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tolerances/traces/rules.hpp"

namespace kcts::traces {
namespace {

double width_of(const std::optional<Number>& number) { return number ? number->width() : 0; }

/// Where a width comes from: the step itself, and one of its inputs. Both are shares of it.
struct Split {
  double own;
  size_t input;
  double inherited;
};

Split split_of(const Node& node, double width, const std::vector<Number>& inputs) {
  const auto share = [&](double part) {
    return std::isinf(width) ? (std::isinf(part) ? 1.0 : 0.0) : std::min(part / width, 1.0);
  };
  std::vector<Number> known;
  for (const Number& input : inputs) known.push_back(Number::exact(input.value));
  const double own = share(width_of(node.combine(known)));
  Split split = {own, 0, 0};
  if (inputs.empty()) return split;
  split.input = std::ranges::max_element(inputs, {}, &Number::width) - inputs.begin();
  const double widest = inputs[split.input].width();
  if (std::isinf(width) && !std::isinf(widest)) return {1, 0, 0};  // as at a pole
  if (widest == 0) return {1, 0, 0};
  split.inherited = 1 - own;  // the terms of a sum are taken to be alike
  if (!node.step().is_elementwise() || inputs.size() == 1 || std::isinf(width)) return split;
  split.inherited = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::vector<Number> one = known;
    one[i] = inputs[i];
    const double inherited = share(width_of(node.combine(one))) - own;
    if (inherited > split.inherited) split = {own, i, inherited};
  }
  return split;
}

}  // namespace

std::string blame_for(const Node& node, Index element) {
  const Step* worst = nullptr;
  double most = 0;
  double weight = 1;
  for (Run at = {&node, {element, 1}}; weight > most;) {
    const double width = at.node->at(at.slice.first).width();
    if (width == 0) break;
    Split split = split_of(*at.node, width, at.node->numbers_for(at.slice.first));
    // One operator may take several steps.
    const bool is_same = worst != nullptr && worst->label == at.node->step().label;
    if (is_same || weight * split.own > most) {
      most = weight * split.own + (is_same ? most : 0);
      worst = &at.node->step();
    }
    weight *= split.inherited;
    for (const Run& run : at.node->inputs_of(at.slice.first)) {
      at = {run.node, {run.slice.at(static_cast<Index>(split.input)), 1}};
      if (static_cast<Index>(split.input) < run.slice.count) break;
      split.input -= run.slice.count;
    }
  }
  if (worst == nullptr) return "";
  return fmt::format("the error of {} dominates the bound, with about {:.0f}% of it", worst->label,
                     100 * most);
}

}  // namespace kcts::traces
