// A jagged tensor beside its padded, dense form.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

struct JaggedLevel {
  View offsets;
  int64_t size;  // in the dense tensor
  int64_t stride;
};

struct Padding {
  View jagged;
  /// Its first row. With a row stride of 1, a row's number is its offset.
  View dense;
  int64_t batch_stride;
  int64_t dense_rows;
  int64_t depth;
  const JaggedLevel* levels;  // outermost first
};

}  // namespace kcts::kernels
