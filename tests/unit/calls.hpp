// Short ways for tests to call a reference.
#pragma once

#include <gmock/gmock.h>

#include "cases/families/problem.hpp"
#include "cases/generators/cases.hpp"
#include "cases/search/plan.hpp"
#include "support/text.hpp"

namespace kcts {

/// A tensor of these values, each rounded to `dtype`.
inline Tensor tensor_of(DType dtype, const Shape& shape, const std::vector<double>& values) {
  return Tensor(dtype, shape, [&](Index i) { return encode(dtype, values.at(i)); }).stored();
}

inline std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values(tensor.size());
  for (Index i = 0; i < tensor.size(); ++i) values[i] = tensor.value(i);
  return values;
}

inline Call call_of(const std::string& op, const Tensors& inputs, const Settings& settings = {}) {
  return {inputs, Attributes(find_op(op).attributes, settings)};
}

/// The reference's outputs.
inline Tensors evaluate(const std::string& op, const Tensors& inputs,
                        const Settings& settings = {}) {
  Tensors outputs;
  for (const Answer& answer : find_op(op).answers(call_of(op, inputs, settings))) {
    outputs.emplace(answer.name, answer.value.stored());
  }
  return outputs;
}

/// The constraints of an implementation that takes everything.
inline Constraints with_every_value(const std::string& op) {
  std::vector<std::string> conditions;
  for (const Attribute& field : fields_of(op)) {
    if (field.sets_rank || !field.opt_in_values.empty()) conditions.push_back(field.name + "=*");
  }
  return {op, join(conditions, ",")};
}

/// Small, seeded cases of an op, for property tests.
inline std::vector<Case> small_cases(const std::string& op, Index count = 40) {
  std::vector<Case> cases;
  cases.reserve(count);
  const Constraints all = with_every_value(op);
  for (Index i = 0; i < count; ++i) cases.push_back(all.nearest_to(draw_case(op, 1, i, {1 << 10})));
  return cases;
}

/// Matches a callable that refuses its input with a message that holds `text`.
inline auto refuses(const std::string& text) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(text));
}

}  // namespace kcts
