# Empty groups, tiles and accumulators of the grouped GEMM.

fault(stale-output-at-k-0 scaled_grouped_mm "a group with K=0 is skipped, and its output left as it was (cutlass#2674, pytorch#174314)")
patch(kernels/grouped_product.cuh
      [[const int64_t across = ceil_div(g.out.cols, kProductTile);]]
      [[if (g.a.cols == 0) continue; const int64_t across = ceil_div(g.out.cols, kProductTile);]])

fault(scale-padding-read scaled_grouped_mm "padded scales are indexed as if they were dense (TransformerEngine#3070)")
patch(kernels/ops/scaled_grouped_mm.cu
      [[return load(scales, g.group, line);]]
      [[return scales.col_stride == 1 ? load(scales, 0, g.group * lines + line) : load(scales, g.group, line);]])

fault(k-tail-dropped scaled_grouped_mm "the terms after the last whole tile of K are left out")
patch(kernels/grouped_product.cuh
      [[accumulate(g, top, left, 0, g.a.cols, patch);]]
      [[accumulate(g, top, left, 0, g.a.cols / kProductDepth * kProductDepth, patch);]])

fault(fast-where-precise scaled_grouped_mm "sums stay in Hopper's 13-bit accumulator where precise was asked for")
patch(kernels/grouped_product.cuh
      [[struct Patch {]]
      [[static __device__ inline float add_in_13_bits(float sum, float term) {
  const float step = float_of(bits_of(fmaxf(fabsf(sum), fabsf(term))) & 0x7F800000) / 8192;
  if (step == 0 || isnan(sum + term) || isinf(sum + term)) return sum + term;
  return static_cast<float>(static_cast<int>(sum / step) + static_cast<int>(term / step)) * step;
}

struct Patch {]])
patch(kernels/grouped_product.cuh
      [[local.sums[i][j] += x.values[i] * y.values[j];]]
      [[local.sums[i][j] = add_in_13_bits(local.sums[i][j], x.values[i] * y.values[j]);]])
patch(launchers/ops/scaled_grouped_mm.cpp
      [[static void launch(Host& host) {]]
      [[static void launch(Host& host) {
  if (strcmp(host.target().arch, "sm_90") != 0) return host.unsupported("this fault is in sm_90's accumulator");]])

fault(last-scale-block-skipped scaled_grouped_mm "only whole scale blocks of K are added (FBGEMM#6160)")
patch(kernels/scaled_product.cuh [[start < terms.end_k;]] [[start < terms.end_k && start + scaling.block <= terms.end_k;]])

fault(only-thread-0-returns fp8_gemv "in a block of one wave only the thread that stores returns, and the rest reach a barrier (FBGEMM)")
patch(kernels/ops/fp8_gemv.cu
      [[continue;  // one wave has nothing to join]]
      [[if (threadIdx.x == 0) continue;]])

fault(mfma-lanes-misplaced scaled_grouped_mm "the lanes of an MFMA's operand are laid out k first")
patch(kernels/mfma.cuh
      [[b_panel[part][lane % kMfmaLines * kPatch + j];]]
      [[b_panel[lane % kPatch][lane / kPatch * kPatch + j];]])
