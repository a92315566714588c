"""Loads that pass an array's end by half their size, as those that LLVM widens may."""

import numpy as np
import pytest

from amdgpu.driver import CHIPS, compile_hip, needs_llvm

pytestmark = needs_llvm

SOURCE = """
#define KERNEL(name, type) extern "C" __global__ void name(const type* __restrict__ x, float* y)
KERNEL(multiplies, double) { y[threadIdx.x] = x[1] * threadIdx.x; }
KERNEL(compares, long) { y[threadIdx.x] = x[1] > threadIdx.x ? 1 : 2; }
KERNEL(adds, long) { ((long*)y)[threadIdx.x] = x[1] + threadIdx.x; }
KERNEL(adds_scalars, long) { ((long*)y)[threadIdx.x] = x[1] + 3; }
KERNEL(reads_pairs, unsigned) { y[threadIdx.x] = x[threadIdx.x]; }
"""


@pytest.mark.parametrize("chip", CHIPS)
def test_half_of_the_last_element_is_missing(chip):
    code = compile_hip(SOURCE, chip)
    # The last of 65 threads is alone in its wave.
    sizes = {"reads_pairs": (260, 258)}
    sizes |= dict.fromkeys(["multiplies", "compares", "adds", "adds_scalars"], (16, 12))
    for kernel, (whole, short) in sizes.items():
        for size, kinds in {whole: [], short: ["out-of-bounds"]}.items():
            arrays = np.zeros(size, np.uint8), np.zeros(130, np.float32)
            assert code.run(*arrays, kernel=kernel, block=65).kinds == kinds, kernel
