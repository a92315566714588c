#include "tolerances/judge/evidence.hpp"

#include "tolerances/judge/symptoms.hpp"

namespace kcts {
namespace {

std::string show(DType dtype, Bits bits) {
  const int digits = 2 * format_of(dtype).bytes;
  if (dtype == DType::i64) return std::to_string(static_cast<int64_t>(bits));
  if (dtype == DType::i32) return std::to_string(static_cast<int32_t>(bits));
  if (dtype == DType::e2m1) {
    return fmt::format("{:g},{:g} (0x{:02x})", decode(dtype, bits), decode(dtype, bits >> 4), bits);
  }
  return fmt::format("{:g} (0x{:0{}x})", decode(dtype, bits), bits, digits);
}

std::string show_difference(DType dtype, Bits want, Bits got) {
  if (dtype == DType::e2m1 || format_of(dtype).specials == Specials::integer) return "";
  const uint64_t ulps = ulps_between(dtype, want, got).value_or(0);
  return ulps == 0 ? "" : fmt::format("   {} ulp{} off", ulps, ulps == 1 ? "" : "s");
}

std::string show(const Bound& bound) {
  if (bound.extra_above != 0) {
    return fmt::format("must round from {:.9g} to {:.9g}", bound.exact - bound.error,
                       bound.exact + bound.error_above());
  }
  if (!(bound.error > 0)) return "must be exact";
  return fmt::format("must round from {:.9g} +- {:.3g}", bound.exact, bound.error);
}

}  // namespace

std::string element_name(const std::string& name, const Shape& shape, Index element) {
  Shape position = shape;
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    position[axis] = element % shape[axis];
  }
  return name + to_string(position);
}

std::string show_element(const Answer& answer, Index element, Bits got, const Bound& bound) {
  return show_element(answer, element, got, show(bound));
}

std::string show_element(const Answer& answer, Index element, Bits got, const std::string& rule) {
  const DType dtype = answer.value.dtype();
  const Bits want = answer.value.bits(element);
  return fmt::format("{}   got {}   want {}   {}{}",
                     element_name(answer.name, answer.value.shape(), element), show(dtype, got),
                     show(dtype, want), rule, show_difference(dtype, want, got));
}

}  // namespace kcts
