#include "tolerances/models/prediction.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <set>
#include <utility>

#include "reference/products/scaling.hpp"
#include "support/first_error.hpp"
#include "support/text.hpp"
#include "tolerances/models/matrix_model.hpp"

namespace kcts {
namespace {

using Position = GroupedProduct::Position;

constexpr Index kPatch = 64;
/// The terms that `precise` adds in the matrix unit at a time.
constexpr Index kPromotedTerms = 128;
/// Another order of f32 additions may round an output as the unit does, but hardly this many.
constexpr size_t kTellingOutputs = 8;

/// What a sum comes to with no matrix unit.
struct PlainSums {
  double exact = 0;
  double f32_error = 0;  // the most that f32 additions and scaling lose, in any order
  float in_order = 0;
  float promoted = 0;
};

PlainSums plain_sums(const std::vector<float>& row, const std::vector<float>& col) {
  PlainSums sums;
  double magnitude = 0;
  float part = 0;
  for (size_t k = 0; k < row.size(); ++k) {
    const double product = double{row[k]} * col[k];
    sums.exact += product;
    magnitude += std::fabs(product);
    sums.in_order += static_cast<float>(product);
    part += static_cast<float>(product);
    if ((k + 1) % kPromotedTerms == 0) sums.promoted += std::exchange(part, 0.0F);
  }
  sums.promoted += part;
  sums.f32_error = static_cast<double>(row.size() + 4) *
                   (power_of_two(-24) * magnitude + std::numeric_limits<float>::min());
  return sums;
}

class Predictor {
 public:
  Predictor(const std::string& op, const Call& call, const Architecture& arch, bool promotes)
      : scaled_(is_scaled(op)),
        product_(call),
        unit_(scaled_ ? arch.fp8_accumulator : arch.b16_accumulator),
        interval_(promotes ? kPromotedTerms : kMostElements) {
    const DType dtype = product_.a().tensor.dtype();
    require(dtype != DType::f32,
            "f32 does not go through a matrix unit, so there is no model of it");
    require(
        !scaled_ || call.inputs.at("scale_a").rank() != product_.a().tensor.rank(),
        "there is a model for rowwise scales only: kernels apply blockwise ones in several ways");
    require(!scaled_ || (has_line_scales(call, product_) && !call.has("bias") &&
                         call.attributes.dtype("to") == DType::bf16),
            "there is a model only for scales of rows and columns, with no bias, to bf16");
    require(!scaled_ || arch.fp8 == (is_fnuz(dtype) ? "fnuz" : "ocp"),
            "{} has no matrix unit for {}", arch.name, name_of(dtype));
    require(unit_.known, "the accumulator of {} is unknown; `kcts probe` measures it", arch.name);
    if (scaled_) product_.scale_sums(call.inputs.at("scale_a"), call.inputs.at("scale_b"));
  }

  /// Calls `take(element, bits)` from several threads, until it returns false. False if it did.
  template <class Take>
  bool for_each_output(Take take) const {
    return for_each_sum([&](const Position& at, const Line& row, const Line& col) {
      return take(product_.element(at), output(at, row.in_unit, col.in_unit));
    });
  }

  /// Whether a kernel with no matrix unit is unlikely to give `got`.
  [[nodiscard]] bool is_telling(const Tensor& got) const {
    std::mutex mutex;
    std::set<double> unusual;  // by size, since equal sums are one piece of evidence
    return !for_each_sum([&](const Position& at, const Line& row, const Line& col) {
      const double value = got.value(product_.element(at));
      const PlainSums sums = plain_sums(row.values, col.values);
      const auto finished = [&](float total) { return decode(got.dtype(), finish(at, total)); };
      const double exact = decode(got.dtype(), encode(got.dtype(), sums.exact * scale(at)));
      if (!std::isfinite(value) || !std::isfinite(exact) || value == exact ||
          value == finished(sums.in_order) || value == finished(sums.promoted)) {
        return true;
      }
      const double low = finished(static_cast<float>(sums.exact - sums.f32_error));
      const double high = finished(static_cast<float>(sums.exact + sums.f32_error));
      if (value < std::min(low, high) || value > std::max(low, high)) return false;
      const std::scoped_lock lock(mutex);
      unusual.insert(std::fabs(value));
      return unusual.size() < kTellingOutputs;
    });
  }

 private:
  struct Line {
    std::vector<float> values;
    UnitLine in_unit;
  };

  [[nodiscard]] Line line_of(const std::vector<float>& values, const Tensor& operand) const {
    return {values, UnitLine(values, operand.dtype(), unit_)};
  }

  template <class Take>
  bool for_each_sum(Take take) const {
    std::vector<Position> corners;
    for (Index group = 0; group < product_.groups(); ++group) {
      const GroupedProduct::Extent whole = product_.extent(group);
      for (Index row = whole.rows.first; row < whole.rows.end; row += kPatch) {
        for (Index col = whole.cols.first; col < whole.cols.end; col += kPatch)
          corners.push_back({group, row, col});
      }
    }
    std::atomic<bool> going = true;
    FirstError error;
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < corners.size(); ++i) {  // NOLINT(modernize-loop-convert): OpenMP's form
      error.guard([&] {
        if (going && !for_each_in_patch(corners[i], take)) going = false;
      });
    }
    error.rethrow();
    return going;
  }

  static bool is_scaled(const std::string& op) {
    require(op == "scaled_grouped_mm" || op == "grouped_mm",
            "only scaled_grouped_mm and grouped_mm have models of their bits, not {}", op);
    return op == "scaled_grouped_mm";
  }

  template <class Take>
  bool for_each_in_patch(const Position& corner, Take take) const {
    const GroupedProduct::Extent whole = product_.extent(corner.group);
    std::vector<Line> cols;
    for (auto at = corner; at.col < std::min(corner.col + kPatch, whole.cols.end); ++at.col) {
      cols.push_back(line_of(product_.col_values(at, whole.depth), product_.b().tensor));
    }
    for (auto at = corner; at.row < std::min(corner.row + kPatch, whole.rows.end); ++at.row) {
      const Line row = line_of(product_.row_values(at, whole.depth), product_.a().tensor);
      for (at.col = corner.col; at.col < corner.col + std::ssize(cols); ++at.col) {
        if (!take(at, row, cols[at.col - corner.col])) return false;
      }
    }
    return true;
  }

  [[nodiscard]] Bits output(const Position& at, const UnitLine& row, const UnitLine& col) const {
    if (row.size() == 0) return 0;
    float total = 0;
    for (Index k = 0; k < row.size(); k += interval_) {
      total += row.dot(col, k, std::min(k + interval_, row.size()), 0, unit_);
    }
    return finish(at, total);
  }

  [[nodiscard]] Bits finish(const Position& at, float total) const {
    if (!scaled_) return encode(product_.a().tensor.dtype(), total);
    return encode(DType::bf16, total * product_.row_scale(at) * product_.col_scale(at));
  }

  [[nodiscard]] double scale(const Position& at) const {
    return double{product_.row_scale(at)} * product_.col_scale(at);
  }

  bool scaled_;
  GroupedProduct product_;
  Accumulator unit_;
  Index interval_;
};

bool is_precise(const Call& call) {
  return call.attributes.all().contains("accumulate") &&
         call.attributes.word("accumulate") == "precise";
}

/// Nothing if there is no such model.
std::optional<bool> matches(const std::string& op, const Call& call, const Architecture& arch,
                            bool promotes) {
  try {
    const Predictor predictor(op, call, arch, promotes);
    const Tensor& got = call.observed.at("out");
    return predictor.for_each_output([&](Index element, Bits bits) {
      return got.bits(element) == bits ||
             (std::isnan(got.value(element)) && std::isnan(decode(got.dtype(), bits)));
    });
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

Tensor predict(const std::string& op, const Call& call, const Architecture& arch) {
  const Predictor predictor(op, call, arch, is_precise(call));
  const Tensor like = find_op(op).answers(call).front().value;
  const int width = format_of(like.dtype()).bytes;
  const auto bytes = std::make_shared<std::vector<std::byte>>(like.bytes());
  predictor.for_each_output([&](Index element, Bits bits) {
    store_bits(&(*bytes)[element * width], width, bits);
    return true;
  });
  return {like.dtype(), like.shape(), std::shared_ptr<const std::byte>(bytes, bytes->data())};
}

std::string matching_model(const std::string& op, const Call& call,
                           const std::vector<Architecture>& candidates) {
  bool has_model = false;
  for (const bool promotes : {is_precise(call), !is_precise(call)}) {
    for (const Architecture& arch : candidates) {
      const std::optional<bool> same = matches(op, call, arch, promotes);
      has_model |= same.has_value();
      if (same != true) continue;
      if (!Predictor(op, call, arch, promotes).is_telling(call.observed.at("out"))) return "";
      return fmt::format("bit-identical to the model of {}'s matrix unit, {}", arch.name,
                         promotes ? "promoted every 128 terms (precise)" : "never promoted (fast)");
    }
  }
  return has_model ? "no model of a matrix unit gives these bits, as none need if the kernel adds "
                     "in another order"
                   : "";
}

}  // namespace kcts
