"""group_index_select as a Triton kernel:

kcts run --target emu:gfx942 --impl examples/python/triton_gather.py
kcts run --target cuda:0 --impl examples/python/triton_gather.py
"""

import triton
import triton.language as tl

import kcts

BLOCK = 256
MOST_PROGRAMS = 65535


# Triton reads annotations as its own types, so the kernel has only that of its constant.
@triton.jit  # type: ignore[untyped-decorator]
def gather(  # type: ignore[no-untyped-def]
    source,
    indices,
    target,
    shape,
    source_strides,
    index_stride,
    target_strides,
    block: tl.constexpr,
):
    # Offsets are made in 64 bits: Triton's default is 32, which the large cases overflow.
    for step in range(tl.program_id(0), shape[0], tl.num_programs(0)):
        row = tl.cast(step, tl.int64)
        picked = tl.load(indices + row * index_stride).to(tl.int64)
        for first in range(0, shape[1], block):
            cols = (first + tl.arange(0, block)).to(tl.int64)
            inside = cols < shape[1]
            values = tl.load(source + picked * source_strides[0] + cols * source_strides[1], inside)
            tl.store(target + row * target_strides[0] + cols * target_strides[1], values, inside)


@kcts.implements("group_index_select", constraints="table=dense,picked=dense,indices=dense")
def group_index_select(call: kcts.Call) -> None:
    if call.device == "cpu":
        raise kcts.Unsupported("Triton needs a GPU")
    for names in zip(*map(call.members, ["input", "indices", "output"]), strict=True):
        source, indices, target = map(call.torch, names)
        if target.numel() > 0:
            strides = source.stride(), indices.stride(0), target.stride()
            grid = (min(len(target), MOST_PROGRAMS),)
            gather[grid](source, indices, target, tuple(target.shape), *strides, BLOCK)
