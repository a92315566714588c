// From a trace to answers that the judge takes as it does a built-in op's.
#pragma once

#include "arch/architectures.hpp"
#include "reference/contracts/op.hpp"
#include "tolerances/traces/step.hpp"

namespace kcts::traces {

/// Says that an output is a step's values, quantized with a scale for each group.
struct Quantizer {
  Index step;
  Shape shape;        // of those values
  std::string block;  // as in a built-in quantizer
  bool pow2;
  std::string scales;  // the name of their output
};

struct Output {
  std::string name;
  Index step;
  Shape shape;
  DType dtype;
  std::optional<Quantizer> quantizer = std::nullopt;
};

/// `observed` has what a kernel gave, if all of it is known.
Answers answers_of(const std::shared_ptr<const Trace>& trace, const std::vector<Output>& outputs,
                   const Tensors& observed, const Architecture& arch);

}  // namespace kcts::traces
