// The fast path of a grouped GEMM: many neighbouring elements at once, as a matrix product.
#pragma once

#include "reference/products/grouped_product.hpp"
#include "reference/products/matrix.hpp"

namespace kcts {

/// A rectangle of one group's output.
struct Tile {
  static constexpr Index kMostRows = 128;
  static constexpr Index kMostCols = 384;

  Index group = 0;
  Range rows = {};
  Range cols = {};

  static Tile around(const GroupedProduct& product, const GroupedProduct::Position& at);
  auto operator<=>(const Tile&) const = default;
};

enum class Side : uint8_t { a, b };

/// What a tile needs of one operand, in one scale block. Its lines are the tile's rows of a, or its
/// columns of b. It is laid out as the operand is, and padded with zeros.
class Panel {
 public:
  explicit Panel(Side side) : side_(side) {}

  void load(const GroupedProduct& product, const Tile& tile, Range block);

  [[nodiscard]] Side side() const { return side_; }
  [[nodiscard]] const Matrix<float>& values() const { return values_; }
  /// One for each line.
  [[nodiscard]] const std::vector<double>& factors() const { return factors_; }

  /// Sets `to` to `from`, which is shaped as this panel is, with each line times its factor.
  void widen(const Matrix<float>& from, std::span<const double> factors, Matrix<double>& to) const;

 private:
  Side side_;
  std::vector<std::byte> bytes_;
  Matrix<float> values_;
  std::vector<double> factors_;
};

/// The sums of a tile, before the scales of whole sums. `inspect` is shown the operands as they
/// pass, which spares it from reading them again.
Matrix<double> multiply(const GroupedProduct& product, const Tile& tile,
                        const std::function<void(const Panel& a, const Panel& b)>& inspect = {});

}  // namespace kcts
