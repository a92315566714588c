"""Common ops with the usual faults. `python -m peers.matching.faults` prints which of kcts and
`assert_close` rejects each."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F

import kcts

K = 4096
EPS = 1e-6
FAULTS = ("bf16 sum", "truncation", "dropped term", "missed tail", "epsilon", "epsilon, small x")


class Kernel:
    """The pieces of a kernel that works in f32, with one fault or none."""

    def __init__(self, fault=None):
        self.fault = fault
        self.eps = 1e-5 if fault in ("epsilon", "epsilon, small x") else EPS
        self.end = K - {"dropped term": 1, "missed tail": 8}.get(fault, 0)

    def accumulate(self, part):
        """Adds 128 terms at a time. The mildest form of the fault rounds only the running sum."""
        total = 0
        for first in range(0, self.end, 128):
            total = total + part(slice(first, min(first + 128, self.end)))
            total = total.bfloat16().float() if self.fault == "bf16 sum" else total
        return total

    def sum(self, x):
        return self.accumulate(lambda some: x[..., some].sum(-1, keepdim=True))

    def product(self, a, b):
        return self.accumulate(lambda some: a[..., some].float() @ b[..., some].float().mT)

    def store(self, x):
        if self.fault == "truncation":
            x = (x.contiguous().view(torch.int32) & -65536).view(torch.float32)
        return x.bfloat16()

    def rms_norm(self, x, w):
        x = x.float()
        return self.store(x * (self.sum(x * x) / K + self.eps).rsqrt() * w)

    def add_rms_norm(self, x, residual, w):
        return self.rms_norm(x + residual, w)

    def layer_norm(self, x, w, b):
        gaps = x.float() - self.sum(x.float()) / K
        return self.store(gaps * (self.sum(gaps * gaps) / K + self.eps).rsqrt() * w + b)

    def l2_norm(self, x):
        x = x.float()
        return self.store(x * (self.sum(x * x) + self.eps).rsqrt())

    def softmax(self, x):
        terms = (x.float() - x.amax(-1, keepdim=True)).exp()
        return self.store(terms / self.sum(terms))

    def cross_entropy(self, x, labels):
        gaps = x.float() - x.amax(-1, keepdim=True)
        return self.store(self.sum(gaps.exp()).log() - gaps.gather(1, labels[:, None]))[:, 0]

    def linear(self, x, w, b):
        return self.store(self.product(x, w) + b)

    def fp8_product(self, a, b, scale_a, scale_b):
        return self.store(self.product(a, b) * scale_a * scale_b)

    def swiglu(self, x, gate, up):
        return self.store(F.silu(self.product(x, gate)) * self.product(x, up))

    def attention(self, q, k, v):
        scores = q.float() @ k.float().mT / 8
        terms = (scores - scores.amax(-1, keepdim=True)).exp()
        return self.store(self.product(terms, v.mT) / terms[:, : self.end].sum(-1, keepdim=True))

    fused_attention = attention


def rms_norm(x, w):
    x = x.float()
    return (x * (x.pow(2).mean(-1, keepdim=True) + EPS).rsqrt() * w).bfloat16()


class Op(NamedTuple):
    reference: Callable
    inputs: Callable
    # What its library's own test allows in bf16.
    atol: float
    rtol: float
    has_epsilon: bool = False


def normal(*shape, scale=1):
    return (torch.randn(shape) * scale).bfloat16()


def fp8(*shape):
    return torch.randn(shape).to(torch.float8_e4m3fn)


OPS = {
    "rms_norm": Op(rms_norm, lambda s: (normal(64, K, scale=s), normal(K)), 1e-2, 1e-2, True),
    "add_rms_norm": Op(
        lambda x, residual, w: rms_norm(x + residual, w),
        lambda s: (normal(64, K, scale=s), normal(64, K, scale=s), normal(K)),
        1e-2,
        1e-2,
        True,
    ),
    "layer_norm": Op(
        lambda x, w, b: F.layer_norm(x, (K,), w, b, EPS),
        lambda s: (normal(64, K, scale=s), normal(K), normal(K)),
        2e-2,
        2e-2,
        True,
    ),
    "l2_norm": Op(
        lambda x: (x.float() * (x.float().square().sum(-1, keepdim=True) + EPS).rsqrt()).bfloat16(),
        lambda s: (normal(64, K, scale=s * s),),
        1e-3,
        8e-3,
        True,
    ),
    "softmax": Op(lambda x: x.softmax(-1), lambda _: (normal(64, K),), 5e-2, 5e-2),
    "cross_entropy": Op(
        lambda x, labels: F.cross_entropy(x.float(), labels, reduction="none").bfloat16(),
        lambda _: (normal(1024, K), torch.randint(K, (1024,))),
        1e-8,
        5e-2,
    ),
    "linear": Op(
        lambda x, w, b: F.linear(x.float(), w.float(), b.float()).bfloat16(),
        lambda _: (normal(32, K), normal(64, K), normal(64)),
        1e-1,
        1e-2,
    ),
    "fp8_product": Op(
        lambda a, b, scale_a, scale_b: (a.float() @ b.float().T * scale_a * scale_b).bfloat16(),
        lambda _: (fp8(32, K), fp8(64, K), torch.randn(32, 1), torch.randn(1, 64)),
        1.5e-1,
        5e-1,
    ),
    "swiglu": Op(
        lambda x, gate, up: (
            F.silu(x.float() @ gate.float().T) * (x.float() @ up.float().T)
        ).bfloat16(),
        lambda _: (normal(32, K), normal(64, K, scale=1 / 64), normal(64, K, scale=1 / 64)),
        1e-1,
        1e-2,
    ),
    "attention": Op(
        lambda q, k, v: ((q.float() @ k.float().T / 8).softmax(-1) @ v.float()).bfloat16(),
        lambda _: (normal(32, 64), normal(K, 64), normal(K, 64)),
        1.5e-2,
        1e-2,
    ),
    # This reference lets a kernel round the weights to bf16.
    "fused_attention": Op(
        lambda q, k, v: F.scaled_dot_product_attention(q[None], k[None], v[None])[0],
        lambda _: (normal(32, 64), normal(K, 64), normal(K, 64)),
        1.5e-2,
        1e-2,
    ),
}


def applies(name, fault):
    return OPS[name].has_epsilon or not fault.startswith("epsilon")


def verdicts(name, fault, seed=0):
    """That of kcts, and whether `assert_close` passes."""
    torch.manual_seed(seed)
    op = OPS[name]
    inputs = op.inputs(0.05 if fault == "epsilon, small x" else 1)
    got = getattr(Kernel(fault), name)(*inputs)
    is_close = torch.allclose(got.float(), op.reference(*inputs).float(), op.rtol, op.atol)
    try:
        kcts.assert_matches(got, op.reference, *inputs, arch="sm_90")
    except kcts.Weak:
        return "weak", is_close
    except AssertionError:
        return "rejected", is_close
    return "passed", is_close


def _cell(name, fault, seeds=5):
    if fault and not applies(name, fault):
        return ""
    ours, peers = zip(*(verdicts(name, fault, seed) for seed in range(seeds)), strict=True)
    return f"{ours.count('rejected')} / {peers.count(False)}" + " (weak)" * ("weak" in ours)


if __name__ == "__main__":
    print("Of 5 seeds, how many kcts / assert_close rejects")
    print("| Op | atol, rtol | no fault |", " | ".join(FAULTS), "|")
    for name, op in OPS.items():
        cells = (_cell(name, fault) for fault in (None, *FAULTS))
        print(f"| {name} | {op.atol:g}, {op.rtol:g} |", " | ".join(cells), "|", flush=True)
