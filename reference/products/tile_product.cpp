#include "reference/products/tile_product.hpp"

#include <algorithm>

#include "reference/numbers/bulk_rounding.hpp"
#include "reference/numbers/vectorised.hpp"
#include "reference/products/multiply_add.hpp"

namespace kcts {
namespace {

constexpr int32_t kInfinityBits = 0x7F800000;

/// Keeps the rows of a panel from falling into the same few sets of the cache.
constexpr Index kSkew = 16;
constexpr Index kRowsAtOnce = 4;
/// The error of sums in f32 stays below 2^-10 of them.
constexpr Index kDeepestInF32 = 1 << 20;

Index padded(Index size, Index unit) { return ceil_div(size, unit) * unit; }

Index pitch_for(Index cols) {
  return padded(cols, kProductColUnit) + (cols > kProductColUnit ? kSkew : 0);
}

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
    pitch_ = is_a ? depth.size() : pitch_for(lines);
    lowest_.assign(lines, kInfinityBits);
    nonzero_.assign(lines, 0);
    values_.resize(rows_ * pitch_);
    sizes_.resize(rows_ * pitch_);
    const Tensor& tensor = operand.tensor;
    const Index width = format_of(tensor.dtype()).bytes;
    read(operand, is_a ? operand.lines : depth, is_a ? depth : operand.lines);
    // A few rows at a time, which stay in the first cache from one pass to the next.
    for (Range rows{0, 0}; rows.first < rows_; rows.first = rows.end) {
      rows.end = std::min(rows.first + kRowsAtOnce, rows_);
      narrow_values_.resize(rows.size() * pitch_);
      decode_all(tensor.dtype(), &bytes_[rows.first * pitch_ * width], narrow_values_);
      is_a ? survey_rows(rows) : survey_cols(rows.size());
      widen(rows.first * pitch_, least_normal(tensor.dtype()));
    }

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
  }

  void survey_rows(Range rows) {
    vectorised([this, rows, depth = pitch_] {
      for (Index line = rows.first; line < std::min(rows.end, std::ssize(lowest_)); ++line) {
        const float* row = &narrow_values_[(line - rows.first) * pitch_];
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

  void survey_cols(Index rows) {
    vectorised(
        [this, rows, lines = std::ssize(lowest_), lowest = lowest_.data(), seen = nonzero_.data()] {
          for (Index k = 0; k < rows; ++k) {
            const float* row = &narrow_values_[k * pitch_];
            for (Index line = 0; line < lines; ++line) {
              const int32_t bits = magnitude_bits(row[line]);
              lowest[line] = std::min(int32_t{lowest[line]}, lowest_bit_of(bits));
              seen[line] += static_cast<int32_t>(bits != 0);
            }
          }
        });
  }

  void widen(Index first, double least) {
    vectorised([count = narrow_values_.size(), from = narrow_values_.data(),
                values = &values_[first], sizes = &sizes_[first],
                floor = magnitude_bits(static_cast<float>(least))] {
      const int32_t local_floor = floor;  // a load under a condition would not vectorise
      for (size_t i = 0; i < count; ++i) {
        const int32_t bits = magnitude_bits(from[i]);
        values[i] = from[i];
        sizes[i] = std::bit_cast<float>(std::max(bits, local_floor) &
                                        -static_cast<int32_t>(is_finite_nonzero(bits)));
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
      pitch_(pitch_for(b.lines.size())),
      totals_(padded(a.lines.size(), kProductRowUnit) * pitch_),
      a_(no_facts(a.lines.size())),
      b_(no_facts(b.lines.size())) {
  const bool narrow =
      is_fp8(a.tensor.dtype()) && !a.factor && !b.factor && length_ <= kDeepestInF32;
  narrow ? narrow_magnitudes_.resize(totals_.size()) : magnitudes_.resize(totals_.size());
  thread_local Panel left;
  thread_local Panel right;
  for (Range step{depth.first, 0}; step.first < depth.end; step.first = step.end) {
    step.end = std::min(depth.end, padded(step.first + 1, kScaleBlock));
    left.load(a, true, step, a_);
    right.load(b, false, step, b_);
    const ProductSize size{a.lines.size(), b.lines.size(), step.size()};
    if (narrow) {
      multiply_add(left.sizes(), right.sizes(), {narrow_magnitudes_.data(), pitch_}, size);
    } else {
      left.scale(true);
      right.scale(false);
      multiply_add(left.wide_sizes(), right.wide_sizes(), {magnitudes_.data(), pitch_}, size);
    }
    multiply_add(left.values(), right.values(), {totals_.data(), pitch_}, size);
  }
}

void TileProduct::read(Index i, Index j, std::span<Sum> sums) const {
  const bool narrow = magnitudes_.empty();
  // A term meets fewer additions than this, within its block and then of blocks. Each may lose
  // 2^-24.
  const double loss =
      static_cast<double>(kScaleBlock + ceil_div(length_, kScaleBlock) + 1) * power_of_two(-24);
  const double at_most = 1 / (1 - loss);
  for (Sum& sum : sums) {
    sum = {.total = totals_[i * pitch_ + j],
           .magnitude = narrow ? narrow_magnitudes_[i * pitch_ + j] : magnitudes_[i * pitch_ + j],
           .quantum = a_.quantum[i] * b_.quantum[j],
           .length = length_,
           .nonzero = std::min(a_.nonzero[i], b_.nonzero[j])};
    // Below this, every partial sum fits in f32.
    if (narrow && sum.magnitude >= sum.quantum * power_of_two(24)) sum.magnitude *= at_most;
    ++j;
  }
}

}  // namespace kcts
