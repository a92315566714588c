#pragma once

#include "reference/contracts/attributes.hpp"

namespace kcts {

/// How an amax becomes a scale: the attributes of compute_scale.
class ScaleRecipe {
 public:
  static std::vector<Attribute> attributes();
  explicit ScaleRecipe(const Attributes& attributes);

  [[nodiscard]] DType format() const { return format_; }
  [[nodiscard]] float scale(float amax) const;

 private:
  DType format_;
  float epsilon_;
  float max_;
  float instead_of_infinity_;
  bool pow2_;
};

}  // namespace kcts
