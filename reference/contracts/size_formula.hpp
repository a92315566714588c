#pragma once

#include <optional>
#include <string_view>

#include "reference/contracts/shape_pattern.hpp"

namespace kcts {

/// One size in a ShapePattern, such as `T*B+1` or `17*ceil(C/32)`.
class SizeFormula {
 public:
  explicit SizeFormula(std::string_view text);

  [[nodiscard]] const std::set<std::string>& names() const { return names_; }
  /// Nothing if a name has no value yet.
  [[nodiscard]] std::optional<Index> value(const NamedSizes& sizes) const;
  /// Whether it can equal `size`. One name that has no value yet is given the least that fits.
  bool solve(Index size, const std::string& source, NamedSizes& sizes) const;

 private:
  /// ceil(dividend / divisor), each a number or a name.
  struct Factor {
    std::string dividend;
    std::string divisor = "1";
  };
  using Product = std::vector<Factor>;

  std::vector<Product> terms_;
  std::set<std::string> names_;
};

}  // namespace kcts
