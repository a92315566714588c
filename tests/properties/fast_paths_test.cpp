// The conversions of many values, and the reads of slices, against their definitions for one.
#include "laws.hpp"
#include "reference/numbers/bulk_rounding.hpp"

namespace kcts {
namespace {

/// Some fill several of the widest vectors, and leave a tail.
rc::Gen<Index> lengths() { return between(0, 150); }

std::vector<std::byte> bytes_of(const Tensor& tensor) {
  std::vector<std::byte> bytes(tensor.bytes());
  tensor.copy_to(bytes.data(), 0, tensor.size());
  return bytes;
}

template <class Real>
void assert_encodes_as_defined() {
  const DType dtype = *types_among(kCastTypes);
  const std::vector<Number> drawn = *numbers(dtype);
  std::vector<Real> values(drawn.empty() ? 0 : drawn.size() + *between(0, 70));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<Real>(drawn[i % drawn.size()].value);
  }
  const int width = format_of(dtype).bytes;
  for_each_isa([&] {
    for (const Saturation saturation : kSaturations) {
      std::vector<std::byte> bytes(values.size() * width);
      encode_all(dtype, std::span<const Real>(values), saturation, bytes.data());
      for (size_t i = 0; i < values.size(); ++i) {
        RC_ASSERT(load_bits(&bytes[i * width], width) == encode(dtype, values[i], saturation));
      }
    }
  });
}

RC_GTEST_PROP(FastPathLaws, EncodeAllIsEncodeOnFloats, ()) { assert_encodes_as_defined<float>(); }

RC_GTEST_PROP(FastPathLaws, EncodeAllIsEncodeOnDoubles, ()) { assert_encodes_as_defined<double>(); }

RC_GTEST_PROP(FastPathLaws, DecodeAllIsDecode, ()) {
  const DType dtype = *types_among(kCastTypes);
  const Tensor x = *tensors(dtype, {*lengths()}, patterns(dtype));
  for_each_isa([&] {
    std::vector<float> values(x.size());
    decode_all(dtype, bytes_of(x).data(), values);
    for (Index i = 0; i < x.size(); ++i) RC_ASSERT(identical(values[i], x.value(i)));
  });
}

RC_GTEST_PROP(FastPathLaws, SameNumbersOverlooksOnlyWhichNanItIs, ()) {
  const DType dtype = *types_among(kCastTypes);
  const Format& format = format_of(dtype);
  const Tensor x = *tensors(dtype, {*lengths() + 1}, patterns(dtype));
  // One element changes at a time, or nearly every pair of tensors would differ.
  for (const Bits flipped : {Bits{0}, Bits{1}, format.sign_bit(), *patterns(dtype)}) {
    const Index place = *between(0, x.size() - 1);
    const Bits changed = x.bits(place) ^ flipped;
    std::vector<std::byte> other = bytes_of(x);
    store_bits(&other[place * format.bytes], format.bytes, changed);
    for_each_isa([&] {
      RC_ASSERT(same_numbers(dtype, bytes_of(x).data(), other.data(), x.size()) ==
                identical(x.value(place), decode(dtype, changed)));
    });
  }
}

/// Held in memory, given by a formula, or counting. Some are longer than a formula's slice.
rc::Gen<Tensor> matrices(DType dtype) {
  return rc::gen::exec([=] {
    const Shape shape = {*between(1, 5), *sizes_around({2, 9, 40, kLongestSlice / 2})};
    const Index kind = *between(0, 2);
    if (kind == 2) return Tensor::counting(dtype, shape, *patterns(dtype));
    const Tensor stored = *tensors(dtype, shape, patterns(dtype));
    return kind == 0 ? stored : Tensor(dtype, shape, [=](Index i) { return stored.bits(i); });
  });
}

RC_GTEST_PROP(FastPathLaws, SlicesOfATensorHoldItsBitsAndValues, ()) {
  const Tensor matrix = *matrices(*types_among(kCastTypes));
  const Tensor x = *between(0, 1) == 0 ? matrix : matrix.transposed();
  const Slice slice = *slices(x.size());
  for_each_isa([&] {
    assert_reads_as_defined(x, slice);
    std::vector<float> room(slice.count);
    const std::span<const float> values = x.values(slice, room.data());
    for (Index i = 0; i < slice.count; ++i) RC_ASSERT(identical(values[i], x.value(slice.at(i))));
  });
}

RC_GTEST_PROP(FastPathLaws, SlicesOfACastHoldItsBits, ()) {
  const DType from = *types_among(kCastTypes);
  DTypes others = kCastTypes;
  std::erase(others, from);
  const Settings settings = {{"to", *words_among(names_of(others))},
                             {"saturation", *words_among({"all", "finite", "none"})}};
  const Tensor y = outputs_of("cast", {{"x", *matrices(from)}}, settings).at("y");
  const Slice slice = *slices(y.size());
  for_each_isa([&] { assert_reads_as_defined(y, slice); });
}

}  // namespace
}  // namespace kcts
