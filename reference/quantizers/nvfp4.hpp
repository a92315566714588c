// The definition of NVFP4: e2m1 elements, an e4m3 scale for each 16, and one f32 for the tensor.
#pragma once

#include "reference/quantizers/groups.hpp"

namespace kcts {

inline constexpr Index kNvfp4Block = 16;
inline constexpr float kLargestE2m1 = 6;

/// The tensor's scale. Libraries hold it in one of two forms, or have none.
struct GlobalScale {
  static std::vector<Operand> operands();
  explicit GlobalScale(const Call& call);

  float factor = 1;   // multiplies x
  float inverse = 1;  // restores it
};

class Nvfp4Blocks {
 public:
  enum class Preset : uint8_t { any, vllm, torchao, aiter, transformer_engine };
  static Attribute attribute();

  /// `returned` has the scales that the implementation gave, if they are known.
  Nvfp4Blocks(const Call& call, std::optional<Tensor> returned);

  /// NaN if the block has one.
  [[nodiscard]] float amax(Index block) const { return static_cast<float>(amaxes_.value(block)); }
  [[nodiscard]] Bits scale(Index block) const;
  [[nodiscard]] std::optional<float> returned_scale(Index block) const;
  [[nodiscard]] bool is_unspecified(Index block) const { return !std::isfinite(amax(block)); }
  /// Under a scale of zero, every code means zero.
  [[nodiscard]] bool has_free_elements(Index block) const;
  [[nodiscard]] Bits element(Index i) const;

  Tensor x;
  Grouping grouping;
  GlobalScale global;
  Preset preset;

 private:
  [[nodiscard]] float actual_scale(Index block) const;

  Tensor amaxes_;
  std::optional<Tensor> returned_;
};

}  // namespace kcts
