"""Formulas stand in for kernels that the CPU lacks, or that act otherwise there than on a GPU.

A formula takes CPU tensors, and has the parameters and defaults of its operator.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor

Formula = TypeVar("Formula", bound=Callable[..., Any])

FORMULAS: dict[str, Callable[..., Any]] = {}
HALVES = (torch.float16, torch.bfloat16)
FLOAT8S = (torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e4m3fnuz, torch.float8_e5m2fnuz)


def formula(*names: str, out: str = "") -> Callable[[Formula], Formula]:
    """`out` names the overload that writes the one result to its `out`."""

    def register(function: Formula) -> Formula:
        def into(*args: Any, out: Tensor, **kwargs: Any) -> Tensor:
            return store(function(*args, **kwargs), out)

        FORMULAS.update(dict.fromkeys(names, function))
        if out:
            FORMULAS[out] = into
        return function

    return register


def store(value: Tensor, out: Tensor) -> Tensor:
    if out.dtype != value.dtype:
        raise RuntimeError(f"Expected out tensor to have dtype {value.dtype}, but got {out.dtype}")
    return out.resize_(value.shape).copy_(value) if out.shape != value.shape else out.copy_(value)


def require(condition: bool, message: str) -> None:
    if not condition:
        raise RuntimeError(message)


def wide(value: Any) -> Any:
    """A tensor of f16 or bf16 as f32, and anything else as it is."""
    return value.float() if isinstance(value, Tensor) and value.dtype in HALVES else value


def is_cpu_scalar(value: Any) -> bool:
    """Whether the program gave a number or a CPU tensor, and not a CUDA tensor."""
    return not hasattr(value, "is_of_device")
