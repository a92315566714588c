#include "tolerances/traces/graph.hpp"

#include <algorithm>

namespace kcts::traces {
namespace {

/// A node is kept once an element takes more steps than this, counting each path to an input.
constexpr Index kMostSteps = 96;
/// A matrix product reads its operands again for each tile.
constexpr Index kMostStepsInProducts = 12;
/// One that is deeper in a chain is computed at once, or the calls would overflow the stack.
constexpr Index kDeepest = 256;

}  // namespace

struct Graph::Use {
  Index readers = 0;
  bool is_broadcast = false;
  bool is_multiplied = false;
};

Graph::Graph(std::shared_ptr<const Trace> trace, std::vector<Index> wanted, Look look,
             Architecture arch, std::map<Index, Shown> shown)
    : trace_(std::move(trace)),
      wanted_(std::move(wanted)),
      shown_(std::move(shown)),
      context_{look, std::move(arch), {}} {}

std::vector<Graph::Use> Graph::uses() const {
  std::vector<Use> all(std::ranges::max(wanted_) + 1);
  for (const Index step : wanted_) all[step].readers = 1;
  for (size_t i = all.size(); i-- > 0;) {
    const Step& step = (*trace_)[i];
    if (all[i].readers == 0) continue;
    for (const Index operand : step.operands) {
      Use& use = all[operand];
      ++use.readers;
      use.is_multiplied |= step.operation == Operation::matrix_product;
      use.is_broadcast |=
          (step.operation == Operation::view || step.operation == Operation::take) &&
          step.size >= 4 * (*trace_)[operand].size;
    }
  }
  return all;
}

bool Graph::has_sums() const {
  using enum Operation;
  return std::ranges::any_of(*trace_, [](const Step& step) {
    return !step.is_integer() && (step.operation == sum || step.operation == scatter_add ||
                                  step.operation == matrix_product);
  });
}

std::unique_ptr<Node> Graph::node_for(Index number) const {
  using enum Operation;
  const Step& step = (*trace_)[number];
  Nodes operands;
  for (const Index operand : step.operands) operands.push_back(of_step_[operand]);
  if (step.operation <= positions) return source_node(step);
  if (step.operation <= take) return move_node(step, operands, context_);
  if (step.operation <= scatter_max) return scatter_node(step, operands, context_);
  if (step.operation <= running_sum) return reduction_node(step, *operands[0], context_);
  if (step.operation == matrix_product) return product_node(step, operands, context_);
  if (step.operation != rank) return elementwise_node(step, operands, context_);
  const auto shown = shown_.find(number);
  return rank_node(step, *operands[0], shown == shown_.end() ? Shown() : shown->second, context_);
}

void Graph::build() const {
  const std::vector<Use> all = uses();
  std::vector<Index> steps(all.size(), 1);
  std::vector<Index> depth(all.size(), 1);
  made_.clear();
  of_step_.assign(all.size(), nullptr);
  for (Index i = 0; i < std::ssize(all); ++i) {
    if (all[i].readers == 0) continue;
    const Step& step = (*trace_)[i];
    const bool is_paged = step.operation >= Operation::sum && !step.is_elementwise();
    for (const Index operand : step.operands) {
      depth[i] = std::max(depth[i], depth[operand] + 1);
      if (step.is_elementwise() || step.operation == Operation::scatter_add) {
        steps[i] += steps[operand];
      } else if (!is_paged) {
        steps[i] = std::max(steps[i], steps[operand]);
      }
    }
    made_.push_back(node_for(i));
    const bool is_deep = depth[i] > kDeepest;
    const Index most = all[i].is_broadcast    ? 1
                       : all[i].is_multiplied ? kMostStepsInProducts
                                              : kMostSteps;
    if (steps[i] > most || is_deep) {
      made_.push_back(kept(*made_.back()));
      steps[i] = 1;
    } else if (all[i].readers > 1 && steps[i] > 1) {
      made_.push_back(shared(*made_.back()));
    }
    if (is_deep) {
      made_.back()->prepare();
      depth[i] = 1;
    }
    of_step_[i] = made_.back().get();
  }
}

const Node& Graph::node(Index step) const {
  if (!is_built_) {
    const std::scoped_lock lock(mutex_);
    if (!is_built_) build();
    is_built_ = true;
  }
  return *of_step_[step];
}

void Graph::prepare() const {
  std::ignore = node(wanted_.front());
  for (const std::unique_ptr<Node>& made : made_) made->prepare();
}

}  // namespace kcts::traces
