# The MX quantizers.

fault(idle-threads-return-early quantize_mx4 "the last block's idle threads return before its barriers (FBGEMM#5857)")
patch(kernels/ops/quantize_mx4.cu [[if (active) {]] [[if (!active) return; {]])

fault(e8m0-mantissa-leak quantize_mx "scales are shifted into a word with their mantissas (DeepGEMM#337)")
patch(kernels/ops/quantize_mx.cu [[pattern >> 23 << shift]] [[uint64_t{pattern} << shift >> 23]])

fault(e2m1-ties-away quantize_mx "e2m1 ties round away from zero, not to even (ROCm/aiter#974)")
patch(kernels/ops/quantize_mx.cu [[to_e2m1(]] [[to_e2m1_ties_away(]])
