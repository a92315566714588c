#include "runners/engine/tensors/dlpack.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace kcts {

DLDataType dlpack_type(DType dtype) {
  // In the order of DType.
  constexpr std::array<uint8_t, kFormats.size()> kCodes = {
      kDLFloat,         kDLFloat,     kDLBfloat,    KCTS_DL_E4M3FN, KCTS_DL_E5M2, KCTS_DL_E4M3FNUZ,
      KCTS_DL_E5M2FNUZ, KCTS_DL_E8M0, KCTS_DL_E2M1, kDLInt,         kDLInt,       kDLUInt};
  const uint16_t lanes = dtype == DType::e2m1 ? 2 : 1;
  return {kCodes.at(static_cast<size_t>(dtype)),
          static_cast<uint8_t>(8 * format_of(dtype).bytes / lanes), lanes};
}

Tensor view_of(const kcts_tensor& tensor) {
  const DLTensor& given = tensor.tensor;
  require(given.device.device_type == kDLCPU, "'{}' is not in host memory", tensor.name);
  const auto* format = std::find_if(kFormats.begin(), kFormats.end(), [&](const Format& known) {
    const DLDataType type = dlpack_type(known.dtype);
    return type.code == given.dtype.code && type.bits == given.dtype.bits &&
           type.lanes == given.dtype.lanes;
  });
  require(format != kFormats.end(), "'{}' has a type that no op takes", tensor.name);
  const Shape shape(given.shape, given.shape + given.ndim);
  const auto* data = static_cast<const std::byte*>(given.data) + given.byte_offset;
  if (given.strides == nullptr) {
    return {format->dtype, shape, std::shared_ptr<const std::byte>(data, [](const std::byte*) {})};
  }
  const Shape strides(given.strides, given.strides + given.ndim);
  const int width = format->bytes;
  const auto address = [=](Index i) {
    Index position = 0;
    for (size_t axis = shape.size(); axis-- > 0; i /= shape[axis])
      position += i % shape[axis] * strides[axis];
    return data + position * width;
  };
  Tensor view(format->dtype, shape, [=](Index i) { return load_bits(address(i), width); });
  if (shape.empty()) return view;
  return view.with_slices([=](Slice slice, std::byte* to) {
    for_each_row_part(slice, shape.back(), [&](Slice part, Index done) {
      copy_spaced(address(part.first), strides.back(), part.count, width, to + done * width);
    });
  });
}

}  // namespace kcts
