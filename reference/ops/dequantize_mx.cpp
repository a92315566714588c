#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  // Libraries often keep packed e2m1, and e8m0, as plain bytes.
  DTypes formats = kMxFormats;
  formats.push_back(DType::u8);
  Tensor q = call.input("q", formats, 1, kMostQuantizedRank);
  if (q.dtype() == DType::u8) q = q.viewed_as(DType::e2m1);
  const bool packed = q.dtype() == DType::e2m1;
  const Index cols = q.shape().back() * (packed ? 2 : 1);
  const Index across = ceil_div(cols, kMxBlock);
  const Tensor scale = call.input("scale", {DType::e8m0, DType::u8}, with_last(q.shape(), across))
                           .viewed_as(DType::e8m0);

  const DType to = call.attributes.dtype("to");
  const Tensor y(to, with_last(q.shape(), cols), [=](Index i) {
    const double element = packed ? decode(DType::e2m1, q.bits(i / 2) >> (i % 2 * 4)) : q.value(i);
    return encode(to, element * scale.value(i / cols * across + i % cols / kMxBlock));
  });
  return {{"y", y}};
}

const Registration<Op> registration({.name = "dequantize_mx",
                                     .summary = "q, scale -> y",
                                     .attributes = {Attribute::choice("to", names_of(kWideFloats))},
                                     .reference = reference});

}  // namespace
}  // namespace kcts
