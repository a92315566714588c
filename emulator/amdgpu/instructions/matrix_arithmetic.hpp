#pragma once

#include "emulator/amdgpu/instructions/matrix_product.hpp"

namespace kcts::emu::amdgpu {

/// One block of a matrix instruction, with its operands read.
struct MatrixBlock {
  const Wavefront& wave;
  const MatrixProduct& product;
  std::span<const Line> rows;
  std::span<const Line> columns;
  std::span<const Sums::Place> places;  // of each row's sums
  std::span<Row> sums;
};

/// Narrow floats go through the model of the chip's matrix unit. f32 and f64 are fused
/// multiply-adds, in the order of k.
void add_products(const MatrixBlock& block);

}  // namespace kcts::emu::amdgpu
