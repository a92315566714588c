// The recipes of the libraries. docs/quantizers.md gives the source of each.
#pragma once

#include "reference/quantizers/recipe.hpp"

namespace kcts {

Attribute preset_attribute(const RecipeUse& use);

/// vLLM's and FBGEMM's floor on the scale of a row.
inline float least_row_scale(float max) { return 1.0F / (512 * max); }

struct Floors {
  float of_amax;
  float of_scale;
};

/// Each pair of floors that some library has.
std::vector<Floors> known_floors(float max);

}  // namespace kcts
