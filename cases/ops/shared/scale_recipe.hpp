#pragma once

#include "cases/families/draw.hpp"

namespace kcts {

/// Draws the attributes of compute_scale that are not plain choices.
inline void draw_scale_recipe(Draw& draw) {
  const DType format = draw.fp8();
  draw.set("format", format);
  if (draw.one_in(4))
    draw.set("epsilon", draw.pick<std::string>({"1e-40", "1e-12", "0.0001", "1"}));
  if (format == DType::e4m3fnuz && draw.one_in(4)) draw.set("max", 224);  // as vLLM
}

}  // namespace kcts
