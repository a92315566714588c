"""Chooses how the host computes an operator."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch

from kcts_emu import gpu
from kcts_emu.pytorch.formulas import (  # noqa: F401 (they fill the table)
    arithmetic,
    attention,
    normalisation,
    products,
    scaled_products,
)
from kcts_emu.pytorch.formulas.table import FORMULAS
from kcts_emu.pytorch.formulas.widening import with_cuda_types


def computation_of(overload: Any) -> Callable[..., Any]:
    name = overload.name()
    if known := FORMULAS.get(name.removeprefix("aten::")):
        return known

    def refuse(*_: Any, **__: Any) -> NoReturn:
        gpu.not_modelled(name, f"PyTorch's operator {name}, which only a GPU has")

    has_kernel = torch._C._dispatch_has_computed_kernel_for_dispatch_key(name, "CPU")
    return with_cuda_types(overload) if has_kernel else refuse
