# Scales, packed operands and routing in the products.

fault(small-nvfp4-scales-lost scaled_mm "subnormal e4m3 scales underflow on their way to bf16 (vllm#34577)")
patch(kernels/scaled_product.cuh
      [[return to_float(one.type, bits);]]
      [[return one.type == Type::e4m3fn && (bits & 0x78) == 0 ? 0 : to_float(one.type, bits);]])

fault(packed-k-as-bound scaled_mm "a partial last tile of 256 terms is bounded by its bytes, not by its elements (aiter#5331)")
patch(kernels/scaled_product.cuh
      [[: depth_of(p.a)};]]
      [[: depth_of(p.a) - (scaled_by_mxfp4 ? p.a.cols % 128 : 0)};]])
patch(kernels/scaled_product.cuh
      [[const bool splits_depth = p.split == Split::depth;]]
      [[const bool splits_depth = p.split == Split::depth;
  const bool scaled_by_mxfp4 = args.scaling.block == 32 && is_packed(p.a.type) && is_packed(p.b.type);]])

fault(scale-pointer-stuck scaled_mm "each tile of 64 terms moves the scales on by 64 / block, which is 0 for a longer block (sglang#20819)")
patch(kernels/scaled_product.cuh
      [[promote(a, b, scaling, terms.group, block, part, patch);]]
      [[promote(a, b, scaling, terms.group, length > 64 ? 0 : block, part, patch);]])

fault(remote-expert-skipped moe_mm "the rows of a block whose expert is -1 are left as they were")
patch(kernels/ops/moe_mm.cu
      [[Patch patch = patch_at(top, left);]]
      [[if (expert < 0) continue; Patch patch = patch_at(top, left);]])

fault(operands-cut-to-tf32 grouped_mm "f32 operands lose all but 10 bits of their fraction")
patch(kernels/grouped_product.cuh
      [[return load(lines, line, k);]]
      [[return float_of(bits_of(load(lines, line, k)) & 0xFFFFE000);]])
