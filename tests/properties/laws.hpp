// What the properties share, besides their generators.
#pragma once

#include "../unit/each_isa.hpp"
#include "generators.hpp"

// This needs GoogleTest to have been included.
#include <rapidcheck/gtest.h>

#include <cmath>

namespace kcts {

inline constexpr std::array kSaturations = {Saturation::all, Saturation::finite, Saturation::none};

/// The reference's outputs, which are computed when they are read.
inline Tensors outputs_of(const std::string& op, const Tensors& inputs,
                          const Settings& settings = {}) {
  const Op& contract = find_op(op);
  Tensors outputs;
  for (const Answer& answer : contract.answers({inputs, {contract.attributes, settings}})) {
    outputs.emplace(answer.name, answer.value);
  }
  return outputs;
}

/// Tells the two zeros apart, and takes all NaNs as one.
inline bool identical(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// Runs `law`. If it fails, the counterexample shows `context`, which no generator chose.
template <class Law>
void noting(const char* context, const Law& law) {
  try {
    law();
  } catch (...) {
    RC_LOG() << context << '\n';
    throw;
  }
}

/// Runs `law` with each instruction set that the machine has.
template <class Law>
void for_each_isa(const Law& law) {
  hwy::SetSupportedTargetsForTest(0);
  const Isa widest = chosen_isa();
  for (const auto& [isa, name] : {std::pair{Isa::baseline, "baseline"},
                                  std::pair{Isa::avx2, "avx2"}, std::pair{Isa::avx512, "avx512"}}) {
    if (isa > widest) break;
    pretend_widest_is(isa);
    noting(name, law);
  }
}

inline void assert_reads_as_defined(const Tensor& tensor, Slice slice) {
  const int width = format_of(tensor.dtype()).bytes;
  std::vector<std::byte> bytes(slice.count * width);
  tensor.read(slice, bytes.data());
  for (Index i = 0; i < slice.count; ++i) {
    RC_ASSERT(load_bits(&bytes[i * width], width) == tensor.bits(slice.at(i)));
  }
}

}  // namespace kcts
