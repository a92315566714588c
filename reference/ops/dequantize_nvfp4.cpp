#include "reference/ops/shared/blocks.hpp"
#include "reference/quantizers/nvfp4.hpp"
#include "reference/quantizers/swizzle.hpp"

namespace kcts {
namespace {

Signature signature() {
  constexpr Index kBlockBytes = kNvfp4Block / 2;
  std::vector<Operand> inputs = GlobalScale::operands();
  inputs.insert(inputs.begin(),
                {{"q", "[..., C]", DTypes{DType::e2m1, DType::u8}, "pairs of elements"},
                 Operand{"scale", "[..., ceil(C/8)] | " + swizzled_shapes("...", "C", kBlockBytes),
                         DTypes{DType::e4m3fn, DType::u8}, "one for each 16 elements"}
                     .sized_by_reference()});
  return {.name = "dequantize_nvfp4",
          .summary = "Restores the values of an NVFP4 tensor.",
          .inputs = inputs,
          .outputs = {{"y", "[..., 2*C]", "to", "q * scale / g"}},
          .attributes = {Attribute::dtype("to", kWideFloats, "the type of y"),
                         Swizzle::attribute().opt_in()}};
}

Answers reference(const Call& call) {
  const Tensor& bytes = call.input("q");
  const Shape shape = with_last(bytes.shape(), 2 * bytes.shape().back());
  const Grouping blocks(shape, "1x16");
  const Tensor scales = Swizzle(call.attributes.word("swizzle"), with_last(shape, blocks.across))
                            .undone(call.input("scale").viewed_as(DType::e4m3fn), "scale");
  const GlobalScale global(call);
  const DType to = call.attributes.dtype("to");

  const Expression q = Tensor(DType::f32, shape, [=](Index i) {
    return encode(DType::f32, decode(DType::e2m1, bytes.bits(i / 2) >> i % 2 * 4));
  });
  const Expression scale = Expression(scales).at([=](Index i) { return blocks.group_of(i); });
  if (call.has("global_scale")) return {computed_answer("y", to, shape, q * scale / global.factor)};
  // The first product is exact, but a kernel may take the two scales together.
  if (call.has("global_scale_inv"))
    return {computed_answer("y", to, shape, q * scale * global.inverse)};
  return {{"y", (q * scale).tensor(to, shape)}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
