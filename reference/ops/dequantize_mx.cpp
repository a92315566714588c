#include "reference/ops/shared/blocks.hpp"
#include "reference/quantizers/swizzle.hpp"

namespace kcts {
namespace {

Signature signature() {
  // Libraries often keep packed e2m1, and e8m0, as plain bytes.
  DTypes formats = kMxFormats;
  formats.push_back(DType::u8);
  return {.name = "dequantize_mx",
          .summary = "Restores the values of an MX tensor.",
          .inputs = {{"q", "[..., C]", formats, "elements; u8 is packed e2m1"},
                     Operand{"scale", "[..., ceil(C/32)] | [..., ceil(C/16)] | [S]",
                             DTypes{DType::e8m0, DType::u8},
                             "one for each 32 elements; a vector if swizzled"}
                         .sized_by_reference()},
          .outputs = {{"y", "[..., C] | [..., 2*C]", "to", "q * scale"}},
          .attributes = {Attribute::dtype("to", kWideFloats, "the type of y"),
                         Swizzle::attribute().opt_in()}};
}

Answers reference(const Call& call) {
  Tensor q = call.input("q");
  if (q.dtype() == DType::u8) q = q.viewed_as(DType::e2m1);
  const bool packed = q.dtype() == DType::e2m1;
  const Index cols = q.shape().back() * (packed ? 2 : 1);
  const Index across = ceil_div(cols, kMxBlock);
  const Tensor scale = Swizzle(call.attributes.word("swizzle"), with_last(q.shape(), across))
                           .undone(call.input("scale").viewed_as(DType::e8m0), "scale");
  const DType to = call.attributes.dtype("to");
  const Tensor y(to, with_last(q.shape(), cols), [=](Index i) {
    const double element = packed ? decode(DType::e2m1, q.bits(i / 2) >> (i % 2 * 4)) : q.value(i);
    return encode(to, element * scale.value(i / cols * across + i % cols / kMxBlock));
  });
  return {{"y", y}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
