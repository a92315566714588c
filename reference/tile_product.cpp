#include "reference/tile_product.hpp"

#include <algorithm>

#include "reference/bulk_rounding.hpp"
#include "reference/multiply_add.hpp"
#include "reference/vectorised.hpp"

namespace kcts {
namespace {

constexpr int32_t kInfinityBits = 0x7F800000;

/// Keeps the rows of a panel from falling into the same few sets of the cache.
constexpr Index kSkew = 16;

Index padded(Index size, Index unit) { return ceil_div(size, unit) * unit; }

/// Positive floats are ordered as their bits are, and integers' minima vectorise.
int32_t magnitude_bits(float value) { return std::bit_cast<int32_t>(value) & 0x7FFFFFFF; }
bool is_finite_nonzero(int32_t bits) { return static_cast<uint32_t>(bits - 1) < kInfinityBits - 1; }

/// As lowest_bit.
int32_t lowest_bit_of(int32_t bits) {
  const int32_t rest = (bits & 0x7FFFFF) == 0 ? 0 : bits & (bits - 1);
  const float lowest = std::bit_cast<float>(bits) - std::bit_cast<float>(rest);
  return is_finite_nonzero(bits) ? std::bit_cast<int32_t>(lowest) : kInfinityBits;
}

/// One scale block of an operand, row-major as the operand is, and padded with zeros. Lines run
/// along its rows in a, and down its columns in b.
class Panel {
 public:
  /// Reads the terms in `depth`, and adds what they show to `facts`.
  void load(const TileOperand& operand, bool is_a, Range depth, TileProduct::Facts& facts) {
    const Index lines = operand.lines.size();
    rows_ = is_a ? padded(lines, kProductRowUnit) : depth.size();
    pitch_ = is_a ? depth.size() : padded(lines, kProductColUnit);
    if (pitch_ >= 64) pitch_ = padded(pitch_, 2 * kSkew) + kSkew;
    read(operand, is_a ? operand.lines : depth, is_a ? depth : operand.lines);
    lowest_.assign(lines, kInfinityBits);
    nonzero_.assign(lines, 0);
    is_a ? survey_rows(depth.size()) : survey_cols();
    widen(least_normal(operand.tensor.dtype()));

    factors_.assign(lines, 1);
    for (Index line = 0; line < lines; ++line) {
      double quantum = std::bit_cast<float>(lowest_[line]);
      if (operand.factor) {
        factors_[line] = operand.factor(operand.lines.first + line, depth.first / kScaleBlock);
        quantum *= lowest_bit(factors_[line]);
      }
      facts.quantum[line] = std::min(facts.quantum[line], quantum);
      facts.nonzero[line] += factors_[line] == 0 ? 0 : nonzero_[line];
    }
  }

  /// Applies the factors, and gives the sizes in f64.
  void scale(bool is_a) {
    wide_sizes_.assign(sizes_.begin(), sizes_.end());
    if (std::all_of(factors_.begin(), factors_.end(), [](double x) { return x == 1; })) return;
    const Index lines = std::ssize(factors_);
    for (Index row = 0; row < (is_a ? lines : rows_); ++row) {
      for (Index col = 0; col < (is_a ? pitch_ : lines); ++col) {
        const double factor = factors_[is_a ? row : col];
        values_[row * pitch_ + col] *= factor;
        wide_sizes_[row * pitch_ + col] *= std::isfinite(factor) ? std::fabs(factor) : 0;
      }
    }
  }

  [[nodiscard]] Strided<const double> values() const { return {values_.data(), pitch_}; }
  [[nodiscard]] Strided<const float> sizes() const { return {sizes_.data(), pitch_}; }
  [[nodiscard]] Strided<const double> wide_sizes() const { return {wide_sizes_.data(), pitch_}; }

 private:
  void read(const TileOperand& operand, Range rows, Range cols) {
    const Tensor& tensor = operand.tensor;
    const Index width = format_of(tensor.dtype()).bytes;
    bytes_.resize(rows_ * pitch_ * width);
    std::memset(bytes_.data(), 0, bytes_.size());
    for (Index row = rows.first; row < rows.end; ++row) {
      tensor.read({operand.origin + row * tensor.shape().back() + cols.first, cols.size()},
                  &bytes_[(row - rows.first) * pitch_ * width]);
    }
    narrow_values_.resize(rows_ * pitch_);
    decode_all(tensor.dtype(), bytes_.data(), narrow_values_);
  }

  void survey_rows(Index depth) {
    vectorised([this, depth] {
      for (Index line = 0; line < std::ssize(lowest_); ++line) {
        const float* row = &narrow_values_[line * pitch_];
        int32_t lowest = kInfinityBits;
        int32_t nonzero = 0;
        for (Index k = 0; k < depth; ++k) {
          lowest = std::min(lowest, lowest_bit_of(magnitude_bits(row[k])));
          nonzero += static_cast<int32_t>(magnitude_bits(row[k]) != 0);
        }
        lowest_[line] = lowest;
        nonzero_[line] = nonzero;
      }
    });
  }

  void survey_cols() {
    vectorised(
        [this, lines = std::ssize(lowest_), lowest = lowest_.data(), seen = nonzero_.data()] {
          for (Index k = 0; k < rows_; ++k) {
            const float* row = &narrow_values_[k * pitch_];
            for (Index line = 0; line < lines; ++line) {
              const int32_t bits = magnitude_bits(row[line]);
              lowest[line] = std::min(int32_t{lowest[line]}, lowest_bit_of(bits));
              seen[line] += static_cast<int32_t>(bits != 0);
            }
          }
        });
  }

  void widen(double least) {
    values_.resize(narrow_values_.size());
    sizes_.resize(narrow_values_.size());
    vectorised([count = values_.size(), from = narrow_values_.data(), values = values_.data(),
                sizes = sizes_.data(), floor = magnitude_bits(static_cast<float>(least))] {
      for (size_t i = 0; i < count; ++i) {
        const int32_t bits = magnitude_bits(from[i]);
        values[i] = from[i];
        sizes[i] = std::bit_cast<float>(is_finite_nonzero(bits) ? std::max(bits, +floor) : 0);
      }
    });
  }

  Index rows_ = 0;
  Index pitch_ = 0;
  std::vector<std::byte> bytes_;
  Aligned<float> narrow_values_;
  Aligned<double> values_;
  Aligned<float> sizes_;  // as Term::nominal
  Aligned<double> wide_sizes_;
  std::vector<int32_t> lowest_;
  std::vector<int32_t> nonzero_;
  std::vector<double> factors_;
};

TileProduct::Facts no_facts(Index lines) {
  return {std::vector(lines, Sum().quantum), std::vector<Index>(lines)};
}

}  // namespace

TileProduct::TileProduct(const TileOperand& a, const TileOperand& b, Range depth)
    : length_(depth.size()),
      pitch_(padded(b.lines.size(), kProductColUnit)),
      sizes_in_f32_(is_fp8(a.tensor.dtype()) && !a.factor && !b.factor),
      totals_(padded(a.lines.size(), kProductRowUnit) * pitch_),
      magnitudes_(totals_.size()),
      a_(no_facts(a.lines.size())),
      b_(no_facts(b.lines.size())) {
  thread_local Panel left;
  thread_local Panel right;
  for (Range step{depth.first, 0}; step.first < depth.end; step.first = step.end) {
    step.end = std::min(depth.end, padded(step.first + 1, kScaleBlock));
    left.load(a, true, step, a_);
    right.load(b, false, step, b_);
    const ProductSize size{a.lines.size(), b.lines.size(), step.size()};
    if (sizes_in_f32_) {
      multiply_add(left.sizes(), right.sizes(), {magnitudes_.data(), pitch_}, size);
    } else {
      left.scale(true);
      right.scale(false);
      multiply_add(left.wide_sizes(), right.wide_sizes(), {magnitudes_.data(), pitch_}, size);
    }
    multiply_add(left.values(), right.values(), {totals_.data(), pitch_}, size);
  }
}

void TileProduct::read(Index i, Index j, std::span<Sum> sums) const {
  for (Sum& sum : sums) {
    sum = {.total = totals_[i * pitch_ + j],
           .magnitude = magnitudes_[i * pitch_ + j],
           .quantum = a_.quantum[i] * b_.quantum[j],
           .length = length_,
           .nonzero = std::min(a_.nonzero[i], b_.nonzero[j])};
    // Each of the 127 additions within a block may have lost 2^-24, unless all sums fit in f32.
    if (sizes_in_f32_ && sum.magnitude >= sum.quantum * power_of_two(24)) {
      sum.magnitude *= 1 + kScaleBlock * power_of_two(-24);
    }
    ++j;
  }
}

}  // namespace kcts
