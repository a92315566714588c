// The least, greatest and middle of floats. -0 is less than +0.
#include "emulator/amdgpu/instructions/shortcuts.hpp"
#include "emulator/amdgpu/instructions/vector_names.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// A NaN loses to a number, unless it is one that spreads: any NaN for `minimum`, none for
/// `min_num`, and for `min` a signalling one in IEEE mode.
template <class Float>
class Extreme {
  using F = FloatBits<Float>;
  using Signed = std::make_signed_t<BitsOf<Float>>;

 public:
  Extreme(const Decoder& decoder, bool is_maximum)
      : reversed_(is_maximum ? -1 : 0),
        always_spread_(mentions(decoder, "imum") ? 2 * F::kQuiet - 1 : 0),
        spread_in_ieee_mode_(mentions(decoder, "_num_") ? 0 : F::kQuiet - 1),
        keeps_first_nan_(is_rdna(decoder.family) ? -1 : 0) {}

  [[gnu::always_inline]] Float operator()(Mode mode, Float a, Float b) const {
    const Float of_two_nans = pick(keeps_first_nan_ != 0, with_nan(mode, a, a), b);
    const Float if_b_is_nan = pick(std::isnan(a), of_two_nans, a);
    const Float if_b_is_number = pick(std::isnan(a), b, pick(key(b) < key(a), b, a));
    const BitsOf<Float> payloads = always_spread_ | spread_in_ieee_mode_ * mode.is_ieee();
    const auto unless_spreads = [&](Float x, Float otherwise) {
      return pick(BitsOf<Float>(F::magnitude(x) - F::kInfinity - 1) < payloads, F::quieted(x),
                  otherwise);
    };
    return unless_spreads(a, unless_spreads(b, pick(std::isnan(b), if_b_is_nan, if_b_is_number)));
  }

 private:
  [[nodiscard]] Signed key(Float value) const {
    return F::magnitude(value) ^ static_cast<Signed>(F::of(value)) >> (8 * sizeof value - 1) ^
           reversed_;
  }

  Signed reversed_;
  // The largest payloads that spread.
  BitsOf<Float> always_spread_;
  BitsOf<Float> spread_in_ieee_mode_;
  Signed keeps_first_nan_;
};

/// An integer that is in the same order as a number's bits. It is its own inverse.
[[gnu::always_inline]] inline int32_t in_order(int32_t bits) {
  return bits ^ (bits >> 31 & INT32_MAX);
}
[[gnu::always_inline]] inline int32_t rank_of(float x) {
  return in_order(std::bit_cast<int32_t>(x));
}
[[gnu::always_inline]] inline float of_rank(int32_t rank) {
  return std::bit_cast<float>(in_order(rank));
}

void of_two(Decoder& decoder) {
  const bool is_maximum = mentions(decoder, "_max");
  if (ends_with(decoder, "f64"))
    return apply(decoder, each_lane(Extreme<double>(decoder, is_maximum)));
  const auto of_numbers = [reversed = is_maximum ? -1 : 0](float a, float b) {
    return unless(std::isunordered(a, b),
                  (rank_of(b) ^ reversed) < (rank_of(a) ^ reversed) ? b : a);
  };
  apply(decoder, with_shortcut(of_numbers, Extreme<float>(decoder, is_maximum)));
}

void of_three(Decoder& decoder) {
  const bool starts_with_maximum = mentions(decoder, "_max");
  const Extreme<float> first(decoder, starts_with_maximum);
  const Extreme<float> second(decoder, starts_with_maximum == mentions(decoder, "3_"));
  apply(decoder, all_lanes([=](Mode mode, float a, float b, float c) __attribute__((
                               always_inline)) { return second(mode, first(mode, a, b), c); }));
}

/// With a NaN it is the minimum. CDNA's manual drops the first source that equals the maximum, even
/// a -0; RDNA was measured to tell the zeros apart.
void median(Decoder& decoder) {
  const Extreme<float> min(decoder, false);
  const Extreme<float> max(decoder, true);
  const U32 compared = is_rdna(decoder.family) ? ~0U : 0;
  const auto of_numbers = [](float a, float b, float c) __attribute__((always_inline)) {
    const int32_t lower = std::min(rank_of(a), rank_of(b));
    const int32_t upper = std::max(rank_of(a), rank_of(b));
    const float middle = of_rank(std::max(lower, std::min(upper, rank_of(c))));
    const float of_nonzero = unless(of_rank(std::max(upper, rank_of(c))) == 0, middle);
    return unless(std::isunordered(a, b), unless(std::isnan(c), of_nonzero));
  };
  apply(decoder, with_shortcut(of_numbers, [=](Mode mode, float a, float b,
                                               float c) __attribute__((always_inline)) {
          using minifloat::bits_of;
          const float least = min(mode, min(mode, a, b), c);
          const float greatest = max(mode, max(mode, a, b), c);
          const auto difference = [&](float x) {
            return (compared | -U32{x != greatest}) & (bits_of(x) ^ bits_of(greatest));
          };
          const float middle = max(mode, pick(difference(a) == 0, b, a),
                                   pick(std::min(difference(a), difference(b)) == 0, c, b));
          return pick(std::isunordered(a, b), least, pick(std::isnan(c), least, middle));
        }));
}

const InstructionFamily kFamily = {
    {"v_min_f* v_max_f* v_min_num_* v_max_num_* v_minimum_* v_maximum_* v_pk_min_f16 v_pk_max_f16 "
     "v_pk_min_num_f16 v_pk_max_num_f16 v_pk_minimum_f16 v_pk_maximum_f16",
     of_two},
    {"v_min3_f* v_max3_f* v_min3_num_* v_max3_num_* v_minimum3_* v_maximum3_* v_pk_minimum3_f16 "
     "v_pk_maximum3_f16 "
     "v_minmax_f* v_maxmin_f* v_minmax_num_* v_maxmin_num_* v_minimummaximum_* v_maximumminimum_*",
     of_three},
    {"v_med3_f* v_med3_num_*", median},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
