# Recipes, NVFP4, swizzles and the fused quantizers.

fault(max-224-on-ocp quantize_rowwise "224 is used as the maximum on any AMD chip, OCP ones too (sglang#30900)")
patch(launchers/scale.hpp
      [[largest_of(host.type("format"))]]
      [[host.is("format", "e4m3fn") ? 224 : largest_of(host.type("format"))]])

fault(multiplier-in-f16 quantize_rowwise "the multiplier is held in f16, where it overflows (sglang#33533)")
patch(kernels/scale.cuh
      [[  if (x == 0 && recipe.zero_scale == 0]]
      [[  if (recipe.formula == Formula::multiply && isinf(to_float(Type::f16, from_float(Type::f16, scale)))) return x * float_of(0x7F800000);
  if (x == 0 && recipe.zero_scale == 0]])

fault(swizzled-scales-not-padded quantize_nvfp4 "swizzled scales go into a buffer that has no room for their padding (vllm#55643)")
patch(launchers/ops/quantize_nvfp4.cpp
      [[const Args args = args_of(host, "x");]]
      [[Args args = args_of(host, "x");
  if (args.scales.order != Swizzle::none && args.scales.view.cols > args.scales.rows * args.scales.cols) args.scales.view = host.scratch(Type::e4m3fn, 1, args.scales.rows * args.scales.cols);]])

fault(grid-rounds-down dequantize_nvfp4 "the grid covers only the whole vectors of a row (vllm#49087)")
patch(launchers/ops/dequantize_nvfp4.cpp
      [[const Args args = args_of(host, "y");]]
      [[Args args = args_of(host, "y");
  if (args.values.cols > 128) args.values.cols = args.values.cols / 128 * 128;]])

fault(swizzle-padding-not-zeroed swizzle_scales "the rows that pad the last tile are never written")
patch(kernels/ops/swizzle_scales.cu [[i < padded_rows(to) * across]] [[i < to.rows * across]])

fault(masked-rows-written silu_mul_quantize "an expert's count is rounded up to a pair of rows")
patch(kernels/ops/silu_mul_quantize.cu
      [[z.down = load_index(counts, expert);]]
      [[z.down = least(z.down, (load_index(counts, expert) + 1) / 2 * 2);]])

fault(epsilon-outside-the-root rms_norm_quantize "epsilon is added to the root, not to the mean square")
patch(kernels/ops/rms_norm_quantize.cu [[sqrtf(mean + args.epsilon)]] [[sqrtf(mean) + args.epsilon]])

fault(index-found-by-comparing moe_topk "an expert is found by comparing with the maximum, which no NaN equals (tokenspeed#605)")
patch(kernels/ops/moe_topk.cu
      [[store_bits(args.ids, row, i, last.index);]]
      [[store_bits(args.ids, row, i, isnan(token.score(last.index)) ? args.logits.cols : last.index);]])
patch(kernels/ops/moe_topk.cu [[token.score(load_bits(args.ids, row, i));]] [[token.score(least(load_bits(args.ids, row, i), args.logits.cols - 1));]])
