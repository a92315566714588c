#pragma once

#include "reference/tensors/tensor.hpp"

namespace kcts {

// Every element is a function of (key, index) in integer arithmetic and exact scalings.
// Saved cases depend on these functions: add a fill, but never change one.

/// From the plainest values to those at the ends of a format.
inline const std::vector<std::string> kValueFills = {
    "ones", "zeros", "ramp", "uniform", "positive", "normal", "sparse",
    "ties", "tiny",  "huge", "wide",    "spiked",   "edges",  "bits"};
/// For ops that add. `integers` is the exact fill; see thinned_integers.
inline const std::vector<std::string> kSumFills = {"ones",     "integers", "ramp",   "uniform",
                                                   "positive", "normal",   "sparse", "tiny",
                                                   "wide",     "spiked"};
inline const std::vector<std::string> kScaleFills = {"ones", "powers", "factors", "small_powers"};
inline const std::vector<std::string> kIndexPatterns = {"same", "reversed", "sorted",
                                                        "runs", "skewed",   "random"};

/// A tensor of any fill but `integers`. `ties` and `edges` aim at the rounding to `aim`.
Tensor filled(const std::string& fill, DType dtype, const Shape& shape, uint64_t key, DType aim);

/// Values of 1 or 2 with either sign, kept only where position along `axis` and the other
/// coordinates add up to `phase` modulo `period`. Neighbouring lines thus keep different terms.
Tensor thinned_integers(DType dtype, const Shape& shape, uint64_t key, size_t axis, Index period,
                        Index phase);

/// A matrix in which each `block` of a row has one peak, at a place and in a binade of its own.
/// Peaks lie at or beside the significands at which some scale steps up; the rest are ties of
/// `aim`.
Tensor peaked_blocks(DType dtype, const Shape& shape, uint64_t key, Index block, DType aim);

/// Bytes of e8m0 scales.
inline const std::vector<std::string> kExponentFills = {"one", "near_one", "ends", "any"};
Tensor exponent_bytes(const std::string& fill, const Shape& shape, uint64_t key);

/// `count` indices into `rows` rows.
Tensor index_list(const std::string& pattern, DType dtype, Index count, Index rows, uint64_t key);

}  // namespace kcts
