"""By its path, one of Triton's own files. The real ones touch no memory."""

import triton
import triton.language as tl


@triton.jit
def row(x, index):
    return tl.load(x + 64 * index + tl.arange(0, 64))


@triton.jit
def sum_of_rows(x):
    return tl.sum(row(x, 0) + row(x, 1))
