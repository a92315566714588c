// What the launchers of the two NVFP4 ops share.
#pragma once

#include "device/interface/nvfp4.hpp"
#include "device/launchers/swizzle.hpp"

namespace kcts::kernels::nvfp4 {

static inline Args args_of(Host& host, const char* values_name) {
  const View values = host.matrix(values_name, -1);
  const bool is_inverse = host.has("global_scale_inv");
  const Preset preset = host.is("preset", "torchao")              ? Preset::torchao
                        : host.is("preset", "aiter")              ? Preset::aiter
                        : host.is("preset", "transformer_engine") ? Preset::transformer_engine
                                                                  : Preset::vllm;
  return {values,
          host.matrix("q", -1),
          block_scales(host, "scale", values.rows, ceil_div(values.cols, kNvfp4Block)),
          host.view(is_inverse ? "global_scale_inv" : "global_scale"),
          is_inverse,
          preset};
}

}  // namespace kcts::kernels::nvfp4
