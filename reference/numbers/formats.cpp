#include "reference/numbers/formats.hpp"

#include "support/error.hpp"

namespace kcts {

DType parse_dtype(std::string_view name) {
  std::vector<std::string> known;
  for (const Format& format : kFormats) {
    if (format.name == name) return format.dtype;
    known.emplace_back(format.name);
  }
  refuse_unknown("type", name, known);
}

std::vector<std::string> names_of(const DTypes& dtypes) {
  std::vector<std::string> names;
  for (const DType dtype : dtypes) names.emplace_back(name_of(dtype));
  return names;
}

DType other_flavour(DType dtype) {
  if (!is_fp8(dtype)) return dtype;
  const bool e4m3 = format_of(dtype).mantissa_bits == 3;
  if (is_fnuz(dtype)) return e4m3 ? DType::e4m3fn : DType::e5m2;
  return e4m3 ? DType::e4m3fnuz : DType::e5m2fnuz;
}

}  // namespace kcts
