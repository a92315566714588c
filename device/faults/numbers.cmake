# Formats, scales and rounding.

fault(fnuz-max-448 quantize_blockwise "448 is used as the maximum of e4m3fnuz (ROCm/TransformerEngine#485)")
patch(launchers/scale.hpp
      [[largest_of(host.type("format"))]]
      [[largest_of(host.is("format", "e4m3fnuz") ? Type::e4m3fn : host.type("format"))]])

fault(ocp-bytes-for-fnuz cast "OCP bytes are written where FNUZ was asked for (FBGEMM#4708)")
patch(kernels/ops/cast.cu
      [[from_float(args.y.type,]]
      [[from_float(args.y.type == Type::e4m3fnuz ? Type::e4m3fn : args.y.type,]])

fault(amax-zero-gives-nan quantize_blockwise "a block of zeros is scaled by max / 0 (pytorch/ao#4762)")
patch(kernels/scale.cuh
      [[if (amax == 0 && recipe.least_scale == 0) return inverse_of(recipe.zero_scale);]]
      [[if (amax == 0 && recipe.least_scale == 0) return recipe.largest / amax;]])

fault(infinite-scale compute_scale "a quotient that overflows is kept (TransformerEngine#786)")
patch(kernels/scale.cuh [[scale = recipe.instead_of_infinity;]] ";")

fault(scale-in-double compute_scale "scale_inv comes from a scale that was never rounded to f32 (ROCm/TransformerEngine#609)")
patch(kernels/ops/compute_scale.cu
      [[store(inverses, 0, i, converted(scale, recipe));]]
      [[const double wide = double{recipe.largest} / load(amax, 0, i);
    store(inverses, 0, i, float(wide) == scale ? float(1 / wide) : converted(scale, recipe));]])

fault(scale-by-reciprocal quantize_blockwise "the scale is max x (1 / amax), with two roundings (ROCm/TransformerEngine#609)")
patch(kernels/scale.cuh [[__fdiv_rn(recipe.largest, amax)]] [[recipe.largest * __fdiv_rn(1, amax)]])

fault(ties-away cast "ties round away from zero, not to even")
patch(kcts/minifloat.hpp [[const uint32_t odd = (moved >> dropped) & 1;]] [[const uint32_t odd = 1;]])

fault(overflow-gives-nan cast "a finite overflow is not saturated (pytorch#178817)")
patch(kcts/minifloat.hpp
      [[if (clamp == Clamp::all || (clamp == Clamp::finite && magnitude != 0x7F800000U)) {]]
      [[if (clamp == Clamp::all && magnitude == 0x7F800000U) {]])

fault(conversion-not-clamped cast "AMD's conversion instruction is trusted to saturate, as NVIDIA's does")
patch(kernels/amd_fp8.cuh [[value = fminf(fmaxf(value, -largest), largest);]] "")
