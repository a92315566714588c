#pragma once

#include <optional>

#include "reference/op.hpp"
#include "tolerances/architectures.hpp"

namespace kcts {

/// One place where terms are added and rounded.
struct Stage {
  /// Set for a matrix unit. Otherwise the stage is an IEEE adder of type `adder`.
  std::optional<Accumulator> matrix;
  DType adder = DType::f32;
  /// The most terms that it takes before it hands its sum to the next stage.
  Index interval = kMostElements;

  [[nodiscard]] int fraction_bits() const {
    return matrix ? static_cast<int>(matrix->alignment_bits) : format_of(adder).mantissa_bits;
  }
};

/// How one output is compared, on one architecture.
struct Tolerance {
  bool nan_payloads_matter = false;
  std::vector<Stage> stages;  // for sums

  /// True if a stage stands in for an accumulator that no source describes.
  [[nodiscard]] bool is_conservative() const;
};

/// Applies the op's entry in tolerances/ops to an output.
Tolerance tolerance_for(const std::string& op, const Attributes& attributes, const Answer& answer,
                        const Architecture& arch);

/// The op's `compare`: exact, copy or sum.
const std::string& comparison_of(const std::string& op);

}  // namespace kcts
