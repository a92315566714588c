#include "reference/ops/shared/blocks.hpp"
#include "reference/quantizers/nvfp4.hpp"
#include "reference/quantizers/swizzle.hpp"

namespace kcts {
namespace {

Signature signature() {
  std::vector<Operand> inputs = GlobalScale::operands();
  inputs.insert(inputs.begin(), {"x", "[..., C]", kWideFloats, "the values"});
  return {.name = "quantize_nvfp4",
          .summary = "Quantizes to NVFP4, with an e4m3 scale for each 16 elements.",
          .inputs = inputs,
          .outputs = {{"q", "[..., ceil(C/2)]", DType::e2m1, "x * g / scale, packed"},
                      {"scale", "[..., ceil(C/16)] | " + swizzled_shapes("...", "C", kNvfp4Block),
                       DType::e4m3fn, "g * amax / 6"}},
          .attributes = {Nvfp4Blocks::attribute(), Swizzle::attribute().opt_in()}};
}

Answers reference(const Call& call) {
  const Shape& shape = call.input("x").shape();
  const Index cols = shape.back();
  const Shape of_scales = with_last(shape, ceil_div(cols, kNvfp4Block));
  const Swizzle swizzle(call.attributes.word("swizzle"), of_scales);
  std::optional<Tensor> returned = observed(call, "scale", swizzle.shape());
  if (returned) returned = swizzle.undone(*returned, "scale");
  const auto blocks = std::make_shared<const Nvfp4Blocks>(call, returned);

  // The even element is in the low nibble, and a row of odd length ends in a zero.
  const Index padded = cols + cols % 2;
  const auto element_at = [=](Index nibble) {
    return nibble % padded < cols ? nibble / padded * cols + nibble % padded : Latitude::kPadding;
  };
  const auto code = [=](Index nibble) {
    return element_at(nibble) == Latitude::kPadding ? 0 : blocks->element(element_at(nibble));
  };
  Answer q{"q", Tensor(DType::e2m1, with_last(shape, padded / 2),
                       [=](Index i) { return code(2 * i) | code(2 * i + 1) << 4; })};
  q.is_unspecified = [=](Index i) {
    return blocks->has_free_elements(blocks->grouping.group_of(element_at(2 * i)));
  };
  Answer scale{"scale",
               Tensor(DType::e4m3fn, of_scales, [=](Index i) { return blocks->scale(i); })};
  scale.is_unspecified = [=](Index i) { return blocks->is_unspecified(i); };
  if (blocks->preset != Nvfp4Blocks::Preset::any) return {swizzle.applied(scale), q};
  return {swizzle.applied(with_latitude(scale, {Nvfp4Scales{blocks}})),
          with_latitude(q, {.form = Nvfp4Elements{blocks}, .index = element_at})};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
