#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "dequantize_mx4",
          .summary = "Restores the values of FBGEMM's packed MX4.",
          .inputs = {Operand{"q", "[..., 17*G]", DType::u8, "groups of 32 elements and a scale"}
                         .sized_by_reference()},
          .outputs = {{"y", "[..., 32*G]", "to", "the values"}},
          .attributes = {Attribute::dtype("to", kWideFloats, "the type of y"),
                         nibble_order_attribute(), negative_zero_attribute()}};
}

Answers reference(const Call& call) {
  const Tensor& q = call.input("q");
  const Index bytes = q.shape().back();
  require(bytes % kMx4Bytes == 0, "'q' has shape {}, but its rows must be whole groups of {} bytes",
          to_string(q.shape()), kMx4Bytes);
  const Index low_parity = call.attributes.word("nibble_order") == "low_first" ? 0 : 1;
  const bool keeps_negative_zero = call.attributes.word("negative_zero") == "keep";
  const DType to = call.attributes.dtype("to");
  const Tensor y(to, with_last(q.shape(), bytes / kMx4Bytes * kMxBlock), [=](Index i) {
    const Index start = i / kMxBlock * kMx4Bytes;
    const Bits pair = q.bits(start + i % kMxBlock / 2);
    double element = decode(DType::e2m1, i % 2 == low_parity ? pair : pair >> 4);
    if (element == 0 && !keeps_negative_zero) element = 0;
    return encode(to, element * decode(DType::e8m0, q.bits(start + kMx4Bytes - 1)));
  });
  return {{"y", y}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
