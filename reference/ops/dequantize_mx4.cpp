#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  const Tensor& q = call.input("q", {DType::u8}, 1, kMostQuantizedRank);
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

const Registration<Op> registration({.name = "dequantize_mx4",
                                     .summary = "q -> y",
                                     .attributes = {Attribute::choice("to", names_of(kWideFloats)),
                                                    nibble_order_attribute(),
                                                    negative_zero_attribute()},
                                     .reference = reference});

}  // namespace
}  // namespace kcts
