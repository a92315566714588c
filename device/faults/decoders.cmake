# The ops that read narrow formats.

fault(e8m0-zero-is-zero dequantize_mx "a scale is decoded by a shift, so code 0 gives 0 and not 2^-127")
patch(kernels/mx.cuh [[code == 0 ? 0x00400000 : code << 23]] [[code << 23]])

fault(low-nibble-always-first dequantize_mx4 "the low nibble is taken first, whatever the order")
patch(launchers/ops/dequantize_mx4.cpp [[host.is("nibble_order", "low_first")]] [[true]])

fault(minus-zero-becomes-nan ocp_to_fnuz "the byte of -0 is kept, and in FNUZ it is NaN")
patch(kernels/ops/ocp_to_fnuz.cu [[q.bits[i] == 0x80 ? 0 : ]] "")
