// The orders in which matrix units read the scales of MX and NVFP4 operands.
#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// The shapes of a swizzled matrix of `rows` x ceil(`cols` / `block`) scales, for a signature.
std::string swizzled_shapes(const std::string& rows, const std::string& cols, Index block = 1);

/// A matrix of scales, padded to whole tiles and stored as a vector. With `swizzle=none` it stays
/// as it is.
class Swizzle {
 public:
  static Attribute attribute();

  /// The last axis of `plain` has the columns, and the others the rows.
  Swizzle(const std::string& order, Shape plain);

  [[nodiscard]] bool is_none() const { return order_ == Order::none; }
  [[nodiscard]] Shape shape() const;
  /// The element of the plain matrix that lies at an offset; nothing in the padding.
  [[nodiscard]] std::optional<Index> element_at(Index offset) const;
  [[nodiscard]] Index offset_of(Index element) const;
  /// AITER leaves its padding as it finds it. NVIDIA's is zero.
  [[nodiscard]] bool is_unspecified(Index offset) const {
    return order_ == Order::gfx950 && !element_at(offset);
  }

  /// Pads with zero bytes.
  [[nodiscard]] Tensor applied(const Tensor& plain) const;
  [[nodiscard]] Answer applied(const Answer& plain) const;
  /// Refuses a tensor of another shape.
  [[nodiscard]] Tensor undone(const Tensor& swizzled, const std::string& name) const;

 private:
  enum class Order : uint8_t { none, tiles_128x4, gfx950 };

  Order order_;
  Shape plain_;
  Index rows_;
  Index cols_;
};

}  // namespace kcts
