// The generators that the properties share. They are compiled once, as RapidCheck's templates are
// slow to build. Each reaches its extremes at any size, and shrinks toward its simplest value.
#pragma once

#include <rapidcheck.h>

#include "reference/contracts/op.hpp"

namespace kcts {

/// A double that a counterexample shows in full. RapidCheck would print six digits.
struct Number {
  double value;
};

// RapidCheck prints counterexamples with these.
std::ostream& operator<<(std::ostream& out, DType dtype);
std::ostream& operator<<(std::ostream& out, Number number);
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const Slice& slice);

/// Both ends are included.
rc::Gen<Index> between(Index least, Index most);
rc::Gen<std::vector<Index>> lists(Index count, const rc::Gen<Index>& elements);
rc::Gen<DType> types_among(const DTypes& dtypes);
rc::Gen<std::string> words_among(const std::vector<std::string>& words);
/// Sizes within two of one of the `edges`.
rc::Gen<Index> sizes_around(const std::vector<Index>& edges);

/// The codes of finite magnitudes, often at an end of the format or of a binade.
rc::Gen<Bits> finite_magnitudes(DType dtype);
rc::Gen<Bits> finite_patterns(DType dtype);
/// These include negative zero, infinities and NaNs.
rc::Gen<Bits> patterns(DType dtype);
/// The patterns of -4 to 4, whose sums and products are exact.
rc::Gen<Bits> small_integers(DType dtype);

/// The magnitude of a code. The one after the largest has what a wider exponent would give it.
double magnitude_of(DType dtype, Bits code);
/// Finite doubles that are hard to round to `dtype`: its values and ties, their neighbours in f32
/// and f64, and some far outside its range.
rc::Gen<std::vector<Number>> finite_numbers(DType dtype);
/// The same, with infinities and NaNs among them.
rc::Gen<std::vector<Number>> numbers(DType dtype);

/// A few generated elements, scattered over the shape in runs of `run`. So a large tensor is quick
/// to make, and shrinks in a few steps.
rc::Gen<Tensor> tensors(DType dtype, const Shape& shape, const rc::Gen<Bits>& elements,
                        Index run = 1);
/// Slices that lie within `size` elements.
rc::Gen<Slice> slices(Index size);

}  // namespace kcts
