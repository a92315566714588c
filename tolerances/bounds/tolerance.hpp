// An op's tolerance rule, applied to one output on one architecture.
#pragma once

#include <algorithm>
#include <optional>

#include "arch/architectures.hpp"
#include "reference/contracts/op.hpp"

namespace kcts {

/// One place where terms are added and rounded.
struct Stage {
  /// Set for a matrix unit. Otherwise the stage is an IEEE adder of type `adder`.
  std::optional<Accumulator> matrix;
  DType adder = DType::f32;
  /// The most terms that it takes before it hands its sum to the next stage.
  Index interval = kMostElements;
  /// Whether it takes the subnormals of this output's operands for zeros.
  bool flushes = false;

  [[nodiscard]] int fraction_bits() const {
    return matrix ? static_cast<int>(matrix->alignment_bits) : format_of(adder).mantissa_bits;
  }
  /// Whether any term, even a zero, may come out one aligned unit off.
  [[nodiscard]] bool slips() const { return matrix && !matrix->exact; }
  /// The bits of fraction at which it does. An unknown unit is either as narrow as the narrowest
  /// that a source describes, or as inexact as RDNA3's, which is as wide as f32.
  [[nodiscard]] int slip_bits() const {
    return matrix && matrix->known ? fraction_bits() : std::max(fraction_bits(), 23);
  }
};

/// The matrix unit that multiplies `operands`. Without FP8 hardware they are widened to 16 bits.
std::optional<Stage> matrix_stage(DType operands, const Architecture& arch, Index interval);
std::vector<Stage> without_flushing(std::vector<Stage> stages);

/// How one output is compared, on one architecture.
struct Tolerance {
  bool nan_payloads_matter = false;
  std::vector<Stage> stages;  // for sums
  /// The stages under other settings, such as `accumulate=f32`.
  std::map<std::string, std::vector<Stage>> alternatives = {};

  /// True if a stage stands in for an accumulator that no source describes.
  [[nodiscard]] bool is_conservative() const;
};

/// Applies the op's tolerance rule to an output.
Tolerance tolerance_for(const std::string& op, const Attributes& attributes, const Answer& answer,
                        const Architecture& arch);

}  // namespace kcts
