"""A user's op with a Triton kernel and a test. BUG names what is wrong with the kernel."""

import os

import torch
import triton
import triton.language as tl

import kcts

BUG = os.environ.get("BUG")


@triton.jit(do_not_specialize=["count", "width"])
def gate_kernel(x, y, count, width, WIDE: tl.constexpr, MASKED: tl.constexpr):
    block = tl.program_id(0).to(tl.int64) if WIDE else tl.program_id(0)
    at = block * 1024 + tl.arange(0, 1024)
    source = x + at + at // width * width
    gate = tl.load(source, at < count).to(tl.float32)
    up = tl.load(source + width, (at < count) | (not MASKED)).to(tl.float32)
    tl.store(y + at, gate * tl.sigmoid(gate) * up, at < count)


@kcts.op(
    sizes={"M": kcts.size(), "H": kcts.size(multiple_of=8)},
    layouts="dense",
    x=kcts.tensor("M, 2*H", "bf16"),
)
def gated(x):
    gate, up = x.float().chunk(2, -1)
    return (torch.nn.functional.silu(gate) * up).to(x.dtype)


@kcts.cases(gated, tier="smoke")
def test_gated(case):
    y = case.out
    if y.numel():
        grid = (triton.cdiv(y.numel(), 1024),)
        gate_kernel[grid](case.x, y, y.numel(), case.H, BUG != "narrow", BUG != "unmasked")
    case.check()
