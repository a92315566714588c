"""Where CUDA's kernels round otherwise than the CPU's. Tests of quantizers see every last bit."""

import math
from typing import Any

import torch
from torch import Tensor

from kcts_emu.pytorch.formulas.table import FORMULAS, HALVES, formula, is_cpu_scalar, require
from kcts_emu.pytorch.formulas.widening import with_cuda_types

aten = torch.ops.aten


def _common_type(name: str, a: Any, b: Any) -> torch.dtype:
    dtype = torch.result_type(a, b)
    is_integral = not (dtype.is_floating_point or dtype.is_complex)
    return torch.get_default_dtype() if name == "div" and is_integral else dtype


def _number(scalar: Any) -> float:
    return float(scalar.item() if isinstance(scalar, Tensor) else scalar)


def _loaded(operand: Any, dtype: torch.dtype) -> Tensor:
    """A kernel converts what it loads to the common type, and then computes in f32 or better. A
    scalar from the CPU is an argument of the kernel, and skips the first step."""
    wide = torch.float32 if dtype in HALVES else dtype
    if is_cpu_scalar(operand):
        return torch.scalar_tensor(_number(operand), dtype=torch.float64).to(wide)
    return operand.to(dtype).to(wide)


def _define_binary(name: str) -> None:
    functional, with_out = getattr(aten, name).Tensor, getattr(aten, name).out
    plain = with_cuda_types(functional)
    plain_in_place = with_cuda_types(getattr(aten, f"{name}_").Tensor)
    plain_out = with_cuda_types(with_out)

    def as_on_gpu(a: Any, b: Any, options: dict[str, Any]) -> Tensor | None:
        """None where the CPU's kernel gives the same."""
        if not (options or is_cpu_scalar(a) or is_cpu_scalar(b)) and a.dtype == b.dtype:
            return None
        dtype = _common_type(name, a, b)
        if name == "div" and is_cpu_scalar(b) and dtype in (*HALVES, torch.float32, torch.float64):
            divisor = _number(b)
            reciprocal = 1 / divisor if divisor else math.copysign(math.inf, divisor)
            return (_loaded(a, dtype) * reciprocal).to(dtype)
        if dtype not in HALVES:
            return None
        return functional(_loaded(a, dtype), _loaded(b, dtype), **options).to(dtype)

    def returning(a: Any, b: Any, **options: Any) -> Tensor:
        value = as_on_gpu(a, b, options)
        return plain(a, b, **options) if value is None else value

    def in_place(a: Tensor, b: Any, **options: Any) -> Tensor:
        value = as_on_gpu(a, b, options) if a.is_floating_point() else None
        if value is None:
            return plain_in_place(a, b, **options)
        require(
            value.shape == a.shape, f"{a.shape} doesn't match the broadcast shape {value.shape}"
        )
        return a.copy_(value)

    def into(a: Any, b: Any, *, out: Tensor, **options: Any) -> Tensor:
        value = as_on_gpu(a, b, options) if out.is_floating_point() else None
        if value is None:
            return plain_out(a, b, out=out, **options)
        return out.resize_(value.shape).copy_(value)

    FORMULAS.update({f"{name}.Tensor": returning, f"{name}_.Tensor": in_place, f"{name}.out": into})


for _name in ("add", "sub", "mul", "div"):
    _define_binary(_name)


@formula("histc", out="histc.out")
def histc(values: Tensor, bins: int = 100, low: float = 0, high: float = 0) -> Tensor:
    """CUDA's takes integers too, which is how mixtures of experts count their tokens."""
    return torch.histc(values.double(), bins, low, high).to(values.dtype)
