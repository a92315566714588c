"""Calls of Liger-Kernel's kernels. Each checks its results, and returns them by name."""

import torch
from liger_kernel.ops import LigerRMSNormFunction, LigerSiLUMulFunction
from liger_kernel.ops.cross_entropy import cross_entropy_forward
from operands import assert_near, exact, normal
from torch.nn import functional

F32_ERROR = 2**-20
# Fewer columns than threads, so that spare threads load what others update in place.
COLUMNS = 60
# The gradient of the norm is compiled alike whether 4 or 132 multiprocessors share this many rows.
ROWS = 266


def with_gradient(function, reference, x, other):
    on_host = exact(x).requires_grad_()
    want, above = reference(on_host, exact(other)), normal(10, *x.shape)
    want.backward(exact(above))
    y = function(x.requires_grad_().clone(), other)
    y.backward(above)
    assert_near(y, want, F32_ERROR)
    assert_near(x.grad, on_host.grad, F32_ERROR)
    return {"y": y, "gradient": x.grad}


def rms_norm():
    return with_gradient(
        lambda x, weights: LigerRMSNormFunction.apply(x, weights, 1e-6),
        lambda x, weights: functional.rms_norm(x, [COLUMNS], weights, 1e-6),
        normal(11, ROWS, COLUMNS),
        normal(12, COLUMNS),
    )


def swiglu():
    operands = normal(13, ROWS, COLUMNS), normal(14, ROWS, COLUMNS)
    return with_gradient(LigerSiLUMulFunction.apply, lambda a, b: functional.silu(a) * b, *operands)


def cross_entropy():
    logits, targets = normal(15, 8, COLUMNS), torch.tensor([0, 7, 59, -100, 31, 32, 1, 40])
    on_host = exact(logits).requires_grad_()
    want = functional.cross_entropy(on_host, targets, reduction="none")
    want.sum().backward()
    loss, *_, gradient = cross_entropy_forward(
        logits.requires_grad_(), targets.cuda(), None, -100, 0.0, 0.0, "none", None, False
    )
    assert_near(loss, want, F32_ERROR)
    assert_near(gradient, on_host.grad, F32_ERROR)
    return {"loss": loss, "gradient": gradient}


SOUND = [rms_norm, swiglu, cross_entropy]
