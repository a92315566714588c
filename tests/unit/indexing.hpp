// What the tests of the indexing ops share.
#pragma once

#include "calls.hpp"

namespace kcts::indexing {

inline double dot(const Tensor& a, const Tensor& b) {
  EXPECT_EQ(a.shape(), b.shape());
  double sum = 0;
  for (Index i = 0; i < std::min(a.size(), b.size()); ++i) sum += a.value(i) * b.value(i);
  return sum;
}

/// Small integers, so that every sum and product in a law is exact.
inline Tensor small_integers(const Shape& shape) {
  return {DType::f32, shape, [](Index i) { return encode(DType::f32, i * i % 7 - 3); }};
}

inline Tensor list(const std::vector<Index>& values) {
  return Tensor::of_integers(DType::i64, values);
}

/// The elements of `tensor` from `first` on, in another shape.
inline Tensor part_of(const Tensor& tensor, Index first, const Shape& shape) {
  return {tensor.dtype(), shape, [=](Index i) { return tensor.bits(first + i); }};
}

inline std::vector<Bits> bits_in(const Tensor& tensor) {
  std::vector<Bits> bits(tensor.size());
  for (Index i = 0; i < tensor.size(); ++i) bits[i] = tensor.bits(i);
  return bits;
}

/// Expects `op` to refuse `inputs` with `changes`, with a message that holds `text`.
inline void expect_refusal(const std::string& op, const Tensors& inputs, Tensors changes,
                           const std::string& text, const Settings& settings = {}) {
  changes.insert(inputs.begin(), inputs.end());
  EXPECT_THAT([&] { evaluate(op, changes, settings); }, refuses(text));
}

}  // namespace kcts::indexing
