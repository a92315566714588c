#include "reference/tensor.hpp"

#include <algorithm>

#include "support/error.hpp"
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
  return "[" + join(sizes, ",") + "]";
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

Tensor Tensor::of_integers(DType dtype, const std::vector<Index>& values) {
  const auto formula = [&](Index i) { return static_cast<Bits>(values[i]); };
  return Tensor(dtype, {std::ssize(values)}, formula).stored();
}

Index Tensor::row_size() const { return element_count({shape_.begin() + 1, shape_.end()}); }

void Tensor::copy_to(std::byte* to, Index first, Index count) const {
#pragma omp parallel for schedule(static) if (count > 1 << 15)
  for (Index i = 0; i < count; ++i) store_bits(to + i * width_, width_, bits(first + i));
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

Tensor Tensor::transposed() const {
  const Index rows = dim(0);
  const Index cols = dim(1);
  return {dtype_, {cols, rows}, [=, *this](Index i) { return bits(i % rows * cols + i / rows); }};
}

}  // namespace kcts
