#pragma once

#include <kcts/plugin.h>

#include "reference/tensors/tensor.hpp"

namespace kcts {

DLDataType dlpack_type(DType dtype);

/// A view of a tensor in host memory. Refuses a type that no op takes.
Tensor view_of(const kcts_tensor& tensor);

}  // namespace kcts
