// What the cases of the casts and quantizers share. Each works on a matrix of `rows` x `cols`.
#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// Rows often end beside a multiple of one of `units`.
Fields matrix_fields(const std::vector<Index>& units, Index most_cols = kMostElements);
/// A model's activations.
inline const std::string kActivations = "rows=2048,cols=7168,";

/// The type, layout and rank of `x`, the layouts of the outputs, and the fill.
Fields quantizer_fields(const Fields& output_layouts);
/// Adds `x`, to be quantized to `format` in blocks of `block` along its rows.
void add_quantizer_input(const Case& c, Problem& problem, Index block, DType format);

/// The fields of a fused op, whose `inputs` and `outputs` have the shape of the matrix.
Fields fused_fields(const Names& inputs, const Names& outputs);
/// Adds `given_scale`, if the case has block=static.
void add_given_scale(const Case& c, Problem& problem);

/// The sizes of a matrix whose scales may be swizzled, with one for each `block` of a row.
Fields swizzled_matrix_fields(Index block);
Edges swizzle_edges(Index block);
/// Adds `scale`, in the case's swizzle.
void add_block_scales(const Case& c, Problem& problem, const Tensor& plain);

/// NVFP4's `global_scale`, or its inverse.
Fields global_scale_fields();
void draw_global_scale(Draw& draw);
void add_global_scale(const Case& c, Problem& problem);

}  // namespace kcts
