#include "runners/engine/tensors/operands.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace kcts {
namespace {

/// Libraries give scales axes of size 1, so that they broadcast, or leave such axes out.
bool is_scale(const std::string& name) {
  return name.starts_with("scale") || name.ends_with("_scale");
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// The shapes that differ from `shape` only in axes of size 1, lowest rank first.
std::vector<Shape> equivalent_shapes(const Shape& shape, size_t most_rank) {
  std::vector<Shape> all = {squeezed(shape)};
  for (size_t i = 0; i < all.size() && all[i].size() < most_rank; ++i) {
    for (size_t axis = 0; axis <= all[i].size(); ++axis) {
      Shape longer = all[i];
      longer.insert(longer.begin() + static_cast<Index>(axis), 1);
      if (std::ranges::count(all, longer) == 0) all.push_back(longer);
    }
  }
  return all;
}

/// Only the reference knows which shapes the scales must have, and their rank may choose its mode.
/// So it is asked about each shape of each of `scales`.
std::optional<Answers> try_scale_shapes(const Op& op, Call& call,
                                        std::span<const std::string> scales) {
  if (scales.empty()) return std::nullopt;
  size_t most_rank = 0;
  for (const auto& input : call.inputs) most_rank = std::max(most_rank, input.second.rank());
  Tensor& scale = call.inputs.at(scales.front());
  for (const Shape& shape :
       equivalent_shapes(scale.shape(), std::min(most_rank, ShapePattern::kMostRank))) {
    scale = scale.reshaped(shape);
    try {
      return op.answers(call);
    } catch (const InputError&) {
      if (auto answers = try_scale_shapes(op, call, scales.subspan(1))) return answers;
    }
  }
  return std::nullopt;
}

/// Swizzled scales have an order but no rows, and libraries give them all kinds of shapes.
bool are_swizzled(const Call& call) {
  return call.attributes.all().contains("swizzle") && call.attributes.word("swizzle") != "none";
}

Answers answers_with_any_scale_shapes(const Op& op, Call& call) {
  try {
    return op.answers(call);
  } catch (const InputError&) {
    std::vector<std::string> scales = keys_of(call.inputs);
    std::erase_if(scales, std::not_fn(is_scale));
    if (const std::optional<Answers> answers = try_scale_shapes(op, call, scales)) return *answers;
    if (!are_swizzled(call)) throw;
    for (const std::string& name : scales)
      call.inputs.at(name) = call.inputs.at(name).reshaped({call.inputs.at(name).size()});
    if (const std::optional<Answers> answers = try_scale_shapes(op, call, scales)) return *answers;
    throw;
  }
}

std::set<std::string> names_in(const Answers& answers) {
  std::set<std::string> names;
  for (const Answer& answer : answers) names.insert(answer.name);
  return names;
}

bool are_equal(const Tensor& a, const Tensor& b) {
  if (&a == &b) return true;
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  for (Index i = 0; i < a.size(); ++i) {
    if (a.bits(i) != b.bits(i)) return false;
  }
  return true;
}

Tensor fit_output(const Tensors& given, const Answer& answer, bool is_swizzled) {
  const Tensor& want = answer.value;
  DTypes types = {want.dtype()};
  if (want.dtype() == DType::e8m0 || want.dtype() == DType::e2m1) types.push_back(DType::u8);
  const Tensor& output = operand(given, "output", answer.name);
  require_type(output, answer.name, types);
  const bool is_in_order = squeezed(output.shape()) == squeezed(want.shape()) ||
                           (is_swizzled && output.size() == want.size());
  if (!is_scale(answer.name) || !is_in_order) require_shape(output, answer.name, want.shape());
  return output.viewed_as(want.dtype()).reshaped(want.shape());
}

}  // namespace

Answers fit_inputs(const Op& op, Call& call) {
  // This names a missing input beside all that were given, one of which may be its misspelling.
  for (const Operand& input : op.inputs) {
    if (!input.is_optional && input.names_in(call.inputs).empty())
      operand(call.inputs, "input", input.is_list ? member_name(input.name, 0) : input.name);
  }
  Tensors others = std::exchange(call.inputs, {});
  for (const Operand& input : op.inputs) {
    for (const std::string& name : input.names_in(others)) call.inputs.insert(others.extract(name));
  }
  Answers answers = answers_with_any_scale_shapes(op, call);
  const std::set<std::string> outputs = names_in(answers);
  for (const std::string& name : keys_of(others)) {
    require(!call.attributes.all().contains(name),
            "'{}' is an attribute of {}, not a tensor: give it as {}=VALUE", name, op.name, name);
    require(outputs.contains(name), "this call has no use for the tensor '{}': {} is {}",
            excerpt(name), op.name, op.synopsis());
  }
  return answers;
}

Tensors fit_outputs(const Tensors& given, const Answers& answers, const Call& call,
                    const Tensors& inputs, const std::string& stated) {
  const std::set<std::string> known = names_in(answers);
  for (const auto& [name, tensor] : given) {
    if (known.contains(name)) continue;
    if (!inputs.contains(name)) refuse_unknown("output", name, {known.begin(), known.end()});
    require(are_equal(tensor, inputs.at(name)),
            "'{}' is among the outputs too, where it differs from the input of that name", name);
  }
  // An optional set may be absent, but only as a whole.
  std::set<std::string> present_sets;
  for (const Answer& answer : answers) {
    if (given.contains(answer.name)) present_sets.insert(answer.optional_set);
  }
  const bool needs_all = std::ranges::count(split(stated, ' '), "outputs=both") > 0;
  Tensors outputs;
  for (const Answer& answer : answers) {
    require(!needs_all || given.contains(answer.name),
            "the output '{}' is missing, and outputs=both asks for both pairs", answer.name);
    const std::string& set = answer.optional_set;
    if (set.empty() || present_sets.empty() || present_sets.contains(set))
      outputs.emplace(answer.name, fit_output(given, answer, are_swizzled(call)));
  }
  return outputs;
}

}  // namespace kcts
