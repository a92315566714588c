#include "tolerances/judge/hints.hpp"

namespace kcts {

void Truncation::add(DType dtype, const Sum& sum, Bits got) {
  const double exact = sum.value();
  if (std::isnan(exact) || std::fabs(exact) < least_normal(dtype) ||
      std::fabs(exact) > max_finite(dtype))
    return;
  const Bits cut = encode(dtype, exact, Saturation::none, Rounding::toward_zero);
  ++seen_;
  agreeing_ += got == cut ? 1 : 0;
  if (cut == encode(dtype, exact)) return;
  ++telling_;
  if (got != cut) return;
  ++truncated_;
  decisive_ += sum.nonzero <= 2 ? 1 : 0;
}

void Truncation::merge(const Truncation& other) {
  seen_ += other.seen_;
  agreeing_ += other.agreeing_;
  telling_ += other.telling_;
  truncated_ += other.truncated_;
  decisive_ += other.decisive_;
}

std::string Truncation::hint(DType dtype) const {
  constexpr Index kFewest = 6;
  // The accumulator's own noise moves some results across a boundary.
  const bool mostly = 10 * agreeing_ >= 9 * seen_ && 10 * truncated_ >= 9 * telling_;
  if (!mostly || (truncated_ < kFewest && decisive_ == 0)) return "";
  return fmt::format(
      "\nmatches truncation to {}: {} of {} elements sampled are the exact result rounded toward "
      "zero, where it must be rounded to nearest even",
      name_of(dtype), agreeing_, seen_);
}

bool suggests_unwritten(DType dtype, const Tolerance& tolerance, bool is_sum, Bits untouched,
                        Index holding, bool all_do) {
  constexpr Index kFewestBytes = 4;
  const int width = format_of(dtype).bytes;
  if (untouched == 0) return false;
  // All ones are a NaN, -1 or the end of a range, any of which a kernel may well compute.
  if ((untouched & 0xFF) == 0xFF) {
    return !is_sum && tolerance.nan_payloads_matter && width > 1 &&
           std::isnan(decode(dtype, untouched));
  }
  return width > 1 || (all_do && holding >= kFewestBytes);
}

}  // namespace kcts
