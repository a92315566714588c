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

}  // namespace kcts
