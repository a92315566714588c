#include "tolerances/sums/tile_sums.hpp"

#include <algorithm>

#include "reference/numbers/vectorised.hpp"

namespace kcts {
namespace {

constexpr int32_t kInfinityBits = 0x7F800000;
/// The error of sums in f32 stays below 2^-10 of them.
constexpr Index kDeepestInF32 = 1 << 20;

/// Positive floats are ordered as their bits are, and integers' minima vectorise.
int32_t magnitude_bits(float value) { return std::bit_cast<int32_t>(value) & 0x7FFFFFFF; }
bool is_finite_nonzero(int32_t bits) { return static_cast<uint32_t>(bits - 1) < kInfinityBits - 1; }

/// As lowest_bit.
int32_t lowest_bit_of(int32_t bits) {
  const int32_t rest = (bits & 0x7FFFFF) == 0 ? 0 : bits & (bits - 1);
  const float lowest = std::bit_cast<float>(bits) - std::bit_cast<float>(rest);
  return is_finite_nonzero(bits) ? std::bit_cast<int32_t>(lowest) : kInfinityBits;
}

/// As Term::nominal.
float nominal_size(int32_t bits, int32_t least_normal_bits) {
  return std::bit_cast<float>(std::max(bits, least_normal_bits) &
                              -static_cast<int32_t>(is_finite_nonzero(bits)));
}

/// The nominal sizes of a panel's values.
class PanelSizes {
 public:
  /// Also adds what the panel shows to `lines`.
  void survey(const Panel& panel, DType dtype, std::span<TileSums::Line> lines) {
    const Matrix<float>& values = panel.values();
    const int32_t least = magnitude_bits(static_cast<float>(least_normal(dtype)));
    sizes_.resize(values.rows, values.cols);
    const Index padded_lines = panel.side() == Side::a ? values.rows : values.cols;
    lowest_.assign(padded_lines, kInfinityBits);
    nonzero_.assign(padded_lines, 0);
    panel.side() == Side::a ? scan<Side::a>(values, least) : scan<Side::b>(values, least);
    for (size_t i = 0; i < lines.size(); ++i) {
      const double factor = panel.factors()[i];
      lines[i].quantum =
          std::min(lines[i].quantum, std::bit_cast<float>(lowest_[i]) * lowest_bit(factor));
      lines[i].nonzero += factor == 0 ? 0 : nonzero_[i];
    }
  }

  [[nodiscard]] const Matrix<float>& unscaled() const { return sizes_; }

  const Matrix<double>& scaled(const Panel& panel) {
    std::vector<double> factors = panel.factors();
    for (double& factor : factors) factor = std::isfinite(factor) ? std::fabs(factor) : 0;
    panel.widen(sizes_, factors, scaled_);
    return scaled_;
  }

 private:
  template <Side kSide>
  void scan(const Matrix<float>& values, int32_t least) {
    vectorised([least, rows = values.rows, cols = values.cols, from = values.row(0),
                sizes = sizes_.row(0), lowest = lowest_.data(), nonzero = nonzero_.data()] {
      // Copies, since a load under a condition would not vectorise.
      const int32_t floor = least;
      const Index width = cols;
      for (Index i = 0; i < rows; ++i) {
        int32_t lowest_of_row = kInfinityBits;
        int32_t nonzero_of_row = 0;
        for (Index j = 0; j < width; ++j) {
          const int32_t bits = magnitude_bits(from[i * width + j]);
          sizes[i * width + j] = nominal_size(bits, floor);
          int32_t& lowest_of_line = kSide == Side::a ? lowest_of_row : lowest[j];
          const int32_t so_far = lowest_of_line;  // a copy, or std::min would not be vectorised
          lowest_of_line = std::min(so_far, lowest_bit_of(bits));
          (kSide == Side::a ? nonzero_of_row : nonzero[j]) += static_cast<int32_t>(bits != 0);
        }
        if (kSide == Side::b) continue;
        lowest[i] = lowest_of_row;
        nonzero[i] = nonzero_of_row;
      }
    });
  }

  Matrix<float> sizes_;
  Matrix<double> scaled_;
  std::vector<int32_t> lowest_;  // the bits of each line's lowest_bit
  std::vector<int32_t> nonzero_;
};

}  // namespace

TileSums::TileSums(const GroupedProduct& product, const Tile& tile)
    : length_(product.extent(tile.group).depth.size()),
      is_narrow_(is_fp8(product.a().tensor.dtype()) && !product.scales_terms() &&
                 length_ <= kDeepestInF32),
      rows_(tile.rows.size()),
      cols_(tile.cols.size()) {
  const Index rows = padded_rows(tile.rows.size());
  const Index cols = padded_cols(tile.cols.size());
  is_narrow_ ? narrow_magnitudes_.resize(rows, cols) : magnitudes_.resize(rows, cols);
  thread_local PanelSizes of_a;
  thread_local PanelSizes of_b;
  totals_ = multiply(product, tile, [&](const Panel& a, const Panel& b) {
    of_a.survey(a, product.a().stored_as, rows_);
    of_b.survey(b, product.b().stored_as, cols_);
    if (is_narrow_) return multiply_add(of_a.unscaled(), of_b.unscaled(), narrow_magnitudes_);
    multiply_add(of_a.scaled(a), of_b.scaled(b), magnitudes_);
  });
}

void TileSums::read(Index i, Index j, std::span<Sum> sums) const {
  // A term meets fewer additions than this, within its block and then of blocks. Each may lose
  // 2^-24. Only unscaled terms are added in f32, and their blocks have the usual length.
  const double loss =
      static_cast<double>(kScaleBlock + ceil_div(length_, kScaleBlock) + 1) * power_of_two(-24);
  const double at_most = 1 / (1 - loss);
  for (Sum& sum : sums) {
    sum = {.total = totals_.row(i)[j],
           .magnitude = is_narrow_ ? narrow_magnitudes_.row(i)[j] : magnitudes_.row(i)[j],
           .quantum = rows_[i].quantum * cols_[j].quantum,
           .length = length_,
           .nonzero = std::min(rows_[i].nonzero, cols_[j].nonzero)};
    // Below this, every partial sum fits in f32.
    if (is_narrow_ && sum.magnitude >= sum.quantum * power_of_two(24)) sum.magnitude *= at_most;
    ++j;
  }
}

}  // namespace kcts
