// The kinds of node. Each is given its step, and the nodes of that step's operands.
#pragma once

#include "tolerances/traces/node.hpp"

namespace kcts::traces {

std::unique_ptr<Node> source_node(const Step& step);
std::unique_ptr<Node> move_node(const Step& step, const Nodes& operands, Context& context);
std::unique_ptr<Node> scatter_node(const Step& step, const Nodes& operands, Context& context);
std::unique_ptr<Node> reduction_node(const Step& step, const Node& operand, Context& context);
std::unique_ptr<Node> product_node(const Step& step, const Nodes& operands, Context& context);
std::unique_ptr<Node> elementwise_node(const Step& step, const Nodes& operands, Context& context);

/// What a kernel has shown of a ranking.
struct Shown {
  /// The place at each rank that an output has. Unset if none has any.
  std::function<std::optional<Index>(Index)> choice = nullptr;
  bool has_order = false;  // an output is in its order
};
std::unique_ptr<Node> rank_node(const Step& step, const Node& operand, Shown shown,
                                Context& context);

}  // namespace kcts::traces
