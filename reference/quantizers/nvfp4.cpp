#include "reference/quantizers/nvfp4.hpp"

#include "reference/ops/shared/blocks.hpp"

namespace kcts {

std::vector<Operand> GlobalScale::operands() {
  return {Operand{"global_scale", "[1]", DType::f32, "g, as vLLM has it; else 1"}.optional(),
          Operand{"global_scale_inv", "[1]", DType::f32, "or 1 / g, as torchao has it"}.optional()};
}

GlobalScale::GlobalScale(const Call& call) {
  const bool is_inverse = call.has("global_scale_inv");
  require(!is_inverse || !call.has("global_scale"),
          "give 'global_scale' or 'global_scale_inv', not both");
  const std::string name = is_inverse ? "global_scale_inv" : "global_scale";
  if (!call.has(name)) return;
  const auto given = static_cast<float>(call.input(name).value(0));
  require(given >= 0x1p-100F && given <= 0x1p100F, "{}[0] = {:g} must lie from 2^-100 to 2^100",
          name, given);
  factor = is_inverse ? 1 / given : given;
  inverse = is_inverse ? given : 1 / given;
}

Attribute Nvfp4Blocks::attribute() {
  return Attribute::choice("preset", {"any", "vllm", "torchao", "aiter", "transformer_engine"},
                           "a library's own formula, or any that is right")
      .opt_in();
}

Nvfp4Blocks::Nvfp4Blocks(const Call& call, std::optional<Tensor> returned)
    : x(call.input("x")),
      grouping(x.shape(), "1x16"),
      global(call),
      amaxes_(grouping.amaxes(x, Nans::keep)),
      returned_(std::move(returned)) {
  const std::vector<std::string> names = attribute().choices;
  preset =
      static_cast<Preset>(std::ranges::find(names, call.attributes.word("preset")) - names.begin());
}

Bits Nvfp4Blocks::scale(Index block) const {
  constexpr float kSixth = 1 / kLargestE2m1;
  const float largest = amax(block);
  float ratio = global.factor * (largest * kSixth);
  if (preset == Preset::torchao) ratio = std::max(largest / kLargestE2m1 / global.inverse, 0x1p-6F);
  if (preset == Preset::aiter) ratio = global.factor * (largest / kLargestE2m1);
  if (preset == Preset::transformer_engine) ratio = largest * (global.factor * kSixth);
  return encode(DType::e4m3fn, ratio, Saturation::all);
}

std::optional<float> Nvfp4Blocks::returned_scale(Index block) const {
  if (!returned_) return std::nullopt;
  return static_cast<float>(returned_->value(block));
}

float Nvfp4Blocks::actual_scale(Index block) const {
  const std::optional<float> returned =
      preset == Preset::any ? returned_scale(block) : std::nullopt;
  return returned && *returned >= 0 ? *returned
                                    : static_cast<float>(decode(DType::e4m3fn, scale(block)));
}

bool Nvfp4Blocks::has_free_elements(Index block) const {
  return is_unspecified(block) || actual_scale(block) == 0;
}

Bits Nvfp4Blocks::element(Index i) const {
  const Index block = grouping.group_of(i);
  if (has_free_elements(block)) return 0;
  float multiplier = 1 / (actual_scale(block) * global.inverse);
  if (preset == Preset::torchao) multiplier = 1 / global.inverse / actual_scale(block);
  if (preset == Preset::aiter) multiplier = 1 / (amax(block) / kLargestE2m1);
  return encode(DType::e2m1, static_cast<float>(x.value(i)) * multiplier, Saturation::all);
}

}  // namespace kcts
