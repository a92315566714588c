#include "tolerances/traces/step.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace kcts::traces {

Operation parse_operation(const std::string& name) {
  static constexpr auto kNames = std::to_array<std::string_view>({"input",
                                                                  "constant",
                                                                  "unset",
                                                                  "positions",
                                                                  "view",
                                                                  "overwrite",
                                                                  "join",
                                                                  "take",
                                                                  "scatter_put",
                                                                  "scatter_add",
                                                                  "scatter_max",
                                                                  "sum",
                                                                  "largest",
                                                                  "product",
                                                                  "running_sum",
                                                                  "rank",
                                                                  "matrix_product",
                                                                  "negate",
                                                                  "absolute",
                                                                  "add",
                                                                  "multiply",
                                                                  "square",
                                                                  "divide",
                                                                  "maximum",
                                                                  "less",
                                                                  "at_most",
                                                                  "equal",
                                                                  "is_nan",
                                                                  "select",
                                                                  "exp",
                                                                  "exp2",
                                                                  "expm1",
                                                                  "log",
                                                                  "log2",
                                                                  "log1p",
                                                                  "sqrt",
                                                                  "rsqrt",
                                                                  "tanh",
                                                                  "erf",
                                                                  "erfc",
                                                                  "sin",
                                                                  "cos",
                                                                  "atan",
                                                                  "power",
                                                                  "floor",
                                                                  "nearest",
                                                                  "may_round",
                                                                  "cast",
                                                                  "widen",
                                                                  "shift",
                                                                  "to_bits",
                                                                  "from_bits",
                                                                  "floor_divide",
                                                                  "bit_and",
                                                                  "bit_or",
                                                                  "bit_xor",
                                                                  "wrap",
                                                                  "index"});
  static_assert(kNames.size() == static_cast<size_t>(Operation::index) + 1);
  const auto* found = std::ranges::find(kNames, name);
  require(found != kNames.end(), "there is no step called '{}'", name);
  return static_cast<Operation>(found - kNames.begin());
}

double work_of(const Trace& trace) {
  constexpr double kMultiplyAddsInAStep = 16;
  double work = 0;
  for (const Step& step : trace) {
    const auto size = static_cast<double>(step.size);
    if (step.operation > Operation::overwrite) work += size;
    if (step.operation == Operation::matrix_product)
      work += size * static_cast<double>(step.sizes.at(1)) / kMultiplyAddsInAStep;
  }
  return work;
}

Index longest_run_of(const Trace& trace) {
  using enum Operation;
  Index longest = 0;
  for (const Step& step : trace) {
    if (step.operation >= scatter_put && step.operation <= scatter_max) {
      longest = std::max(longest, trace.at(step.operands.at(1)).size);
    } else if (step.operation >= sum && step.operation <= rank) {
      longest = std::max(longest, step.sizes.at(0));
    } else if (step.operation == matrix_product) {
      longest = std::max(longest, step.sizes.at(1));
    }
  }
  return longest;
}

}  // namespace kcts::traces
