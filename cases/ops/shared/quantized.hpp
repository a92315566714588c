// What the cases of the row and MX quantizers share. Each works on a matrix of `rows` x `cols`.
#pragma once

#include "cases/families/family.hpp"

namespace kcts {

std::vector<Attribute> matrix_fields();
/// Rows are up to `widest` long, and often end beside a multiple of one of `units`.
void draw_matrix(Draw& draw, Index widest, const std::vector<Index>& units);
Edges matrix_edges(const std::vector<Index>& units);
/// A model's shape, and the limits of grids and of 32 bits. The wider of the op's input and output
/// is bf16. `fields` is added to each case.
LargeCases large_matrices(const std::string& fields);

/// `dtype`, the layouts of `x` and of `outputs`, and `fill`.
std::vector<Attribute> quantizer_fields(const std::vector<std::string>& outputs);
/// Draws a quantizer's fill, favouring the one that tests its scales.
void draw_quantizer_fill(Draw& draw);
/// Adds `x`, to be quantized to `format` in blocks of `block` along its rows.
void add_quantizer_input(const Case& c, Problem& problem, Index block, DType format);

}  // namespace kcts
