#include "reference/tensors/tensor.hpp"

#include <algorithm>

#include "reference/numbers/bulk_rounding.hpp"
#include "reference/numbers/vectorised.hpp"
#include "support/error.hpp"
#include "support/first_error.hpp"
#include "support/text.hpp"

namespace kcts {

Index element_count(const Shape& shape) {
  Index nonzero_product = 1;
  bool empty = false;
  for (const Index size : shape) {
    if (size < 0) refuse("the shape {} has a negative size", to_string(shape));
    if (size > kMostElements / nonzero_product) {
      refuse("the shape {} is past the limit of 2^40 elements", to_string(shape));
    }
    nonzero_product *= std::max<Index>(size, 1);
    empty = empty || size == 0;
  }
  return empty ? 0 : nonzero_product;
}

std::string to_string(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const Index size : shape) sizes.push_back(std::to_string(size));
  return fmt::format("[{}]", join(sizes, ","));
}

void copy_spaced(const std::byte* from, Index step, Index count, int width, std::byte* to) {
  if (step == 1) {
    std::copy_n(from, count * width, to);
    return;
  }
  for (Index i = 0; i < count; ++i) {
    store_bits(to + i * width, width, load_bits(from + i * step * width, width));
  }
}

Tensor::Tensor(DType dtype, Shape shape, std::shared_ptr<const std::byte> data)
    : dtype_(dtype),
      width_(format_of(dtype).bytes),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      data_(std::move(data)) {}

Tensor::Tensor(DType dtype, Shape shape, Formula formula)
    : Tensor(dtype, std::move(shape), std::shared_ptr<const std::byte>()) {
  formula_ = std::make_shared<const Formula>(std::move(formula));
}

Tensor Tensor::counting(DType dtype, Shape shape, Bits first) {
  const Bits mask = ~Bits{0} >> (64 - 8 * format_of(dtype).bytes);
  Tensor tensor(dtype, std::move(shape), [=](Index i) { return (first + i) & mask; });
  tensor.counts_from_ = first & mask;
  if (tensor.width_ != sizeof(uint32_t)) return tensor;
  return tensor.with_slices([first](Slice slice, std::byte* to) {
    vectorised([=] {
      auto word = static_cast<uint32_t>(first + slice.first);
      const auto step = static_cast<uint32_t>(slice.step);
      for (std::byte *at = to, *end = to + slice.count * sizeof word; at != end;
           at += sizeof word) {
        std::memcpy(at, &word, sizeof word);
        word += step;
      }
    });
  });
}

Tensor Tensor::of_integers(DType dtype, const std::vector<Index>& values) {
  const auto formula = [&](Index i) { return static_cast<Bits>(values[i]); };
  return Tensor(dtype, {std::ssize(values)}, formula).stored();
}

Index Tensor::row_size() const { return element_count({shape_.begin() + 1, shape_.end()}); }

void Tensor::read(Slice slice, std::byte* to) const {
  constexpr Index kShortestWorthwhile = 4;
  if (data_) {
    copy_spaced(data_.get() + slice.first * width_, slice.step, slice.count, width_, to);
  } else if (slices_ && slice.count >= kShortestWorthwhile) {
    for (Index done = 0; done < slice.count; done += kLongestSlice) {
      (*slices_)(slice.part(done, kLongestSlice), to + done * width_);
    }
  } else {
    for (Index i = 0; i < slice.count; ++i) store_bits(to + i * width_, width_, bits(slice.at(i)));
  }
}

void Tensor::read(Slice slice, float* to) const {
  if (dtype_ == DType::f32) return read(slice, reinterpret_cast<std::byte*>(to));
  std::array<std::byte, kLongestSlice * sizeof(uint16_t)> bytes;
  for (Index done = 0; done < slice.count; done += kLongestSlice) {
    const Slice part = slice.part(done, kLongestSlice);
    read(part, bytes.data());
    decode_all(dtype_, bytes.data(), {to + done, static_cast<size_t>(part.count)});
  }
}

std::span<const float> Tensor::values(Slice slice, float* room) const {
  const auto count = static_cast<size_t>(slice.count);
  if (data_ && dtype_ == DType::f32 && slice.step == 1 &&
      reinterpret_cast<uintptr_t>(data_.get()) % alignof(float) == 0) {
    return {reinterpret_cast<const float*>(data_.get()) + slice.first, count};
  }
  read(slice, room);
  return {room, count};
}

Tensor Tensor::with_slices(SliceFormula slices) const {
  Tensor view = *this;
  view.slices_ = std::make_shared<const SliceFormula>(std::move(slices));
  return view;
}

void Tensor::copy_to(std::byte* to, Index first, Index count) const {
  constexpr Index kPiece = 1 << 14;
  FirstError error;
#pragma omp parallel for schedule(static) if (count > 2 * kPiece)
  for (Index done = 0; done < count; done += kPiece) {
    error.guard([&] { read(Slice{first, count}.part(done, kPiece), to + done * width_); });
  }
  error.rethrow();
}

Tensor Tensor::stored() const {
  if (data_) return *this;
  const auto memory = std::make_shared<std::vector<std::byte>>(bytes());
  copy_to(memory->data(), 0, size_);
  return Tensor(dtype_, shape_, std::shared_ptr<const std::byte>(memory, memory->data()))
      .known_below(below_);
}

Tensor Tensor::known_below(Index limit) const {
  Tensor view = *this;
  view.below_ = limit;
  return view;
}

Tensor Tensor::viewed_as(DType dtype) const {
  Tensor view = *this;
  view.dtype_ = dtype;
  return view;
}

Tensor Tensor::reshaped(Shape shape) const {
  Tensor view = *this;
  view.shape_ = std::move(shape);
  return view;
}

Tensor Tensor::transposed() const {
  const Index rows = dim(0);
  const Index cols = dim(1);
  const auto original = [=](Index i) { return i % rows * cols + i / rows; };
  return Tensor(dtype_, {cols, rows}, [=, *this](Index i) { return bits(original(i)); })
      .with_slices([=, *this](Slice slice, std::byte* to) {
        for_each_row_part(slice, rows, [&](Slice part, Index done) {
          read({original(part.first), part.count, cols}, to + done * width_);
        });
      });
}

}  // namespace kcts
