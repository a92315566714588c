// What the ops of the basics tier share. Each is one primitive of a GPU, so it is no part of what
// an implementation offers, and is not listed.
#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// A word that differs from its neighbours' in every byte, as a rule. Kernels compute it too, which
/// gives them data without a load.
constexpr uint32_t marker(Index i) {
  const uint32_t spread = static_cast<uint32_t>(i + 1) * 2654435761U;
  return spread ^ spread >> 15;
}

inline Attribute blocks_attribute() { return Attribute::integer("blocks", "1", "in the grid"); }
inline Attribute threads_attribute() { return Attribute::integer("threads", "1", "in a block"); }

/// An attribute that counts something. Refuses 0, and more than `most`.
inline Index count_of(const Call& call, const std::string& name, Index most = Index{1} << 24) {
  const Index count = call.attributes.integer(name);
  require(count >= 1 && count <= most, "{} must be from 1 to {}, not {}", name, most, count);
  return count;
}

inline Index threads_of(const Call& call) { return count_of(call, "threads", 1024); }

/// M, N and K of a matrix instruction.
Shape matrix_tile(const std::string& unit, DType dtype);

}  // namespace kcts
