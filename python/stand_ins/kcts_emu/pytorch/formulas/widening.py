"""Computes in a wider type where the CPU's kernel lacks a narrow one, or is slow with it."""

import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from kcts_emu import gpu
from kcts_emu.pytorch.formulas.table import FLOAT8S, HALVES, store

_WIDER = dict.fromkeys((*HALVES, *FLOAT8S, torch.float8_e8m0fnu), torch.float32)
_WIDER[torch.complex32] = torch.complex64
_WIDEST = dict.fromkeys(HALVES, torch.float64) | {torch.complex32: torch.complex128}

# Most CPUs take a hundred times longer over f16 or bf16. Tests take these for the truth, and a sum
# in f32 would depend on the CPU's order wherever its terms cancel.
_PRODUCTS = re.compile(
    r"(b?mm|mv|v?dot|addmm|addmv|addbmm|baddbmm|_addmm_activation|_?convolution(_backward)?)_?"
)
# CUDA has no narrow kernels for these either.
_WIDE_ONLY = re.compile(r".*(linalg|cholesky|geqrf|ormqr|triangular_solve|special_|_ctc_loss).*")
# CUDA has little for FP8 but copies and comparisons.
_TAKE_FLOAT8 = re.compile(
    r"(eq|ne|equal|isnan|where|cat|flip|gather|scatter|index|index_select|index_copy"
    r"|_index_put_impl)_?"
)
_LACKS_TYPE = re.compile(
    r"(?:not implemented for '|support tensors of type: )(Half|BFloat16|ComplexHalf|Float8)"
)
# What else CUDA has and the CPU lacks, by the CPU's complaint.
_CUDA_ALONE = re.compile(r"\"(abs_cpu|trace)\" not implemented for 'Bool'|nansum on CPU does not")


def _narrow_types(values: Any) -> list[torch.dtype]:
    if isinstance(values, Tensor):
        return [values.dtype] if values.dtype in _WIDER else []
    if isinstance(values, (list, tuple)):
        return [dtype for value in values for dtype in _narrow_types(value)]
    return []


def _widened(
    overload: Any, args: tuple[Any, ...], kwargs: dict[str, Any], wider: dict[Any, Any]
) -> Any:
    narrow = _narrow_types([args, *kwargs.values()])[0]
    kin = (torch.float16, torch.complex32)
    narrower = {wider[dtype]: dtype for dtype in (kin if narrow in kin else [narrow])}
    written: dict[int, tuple[Tensor, Tensor]] = {}

    def widen(value: Any, argument: Any) -> Any:
        if isinstance(value, list):
            return [widen(item, argument) for item in value]
        if not isinstance(value, Tensor):
            return wider.get(value, value) if isinstance(value, torch.dtype) else value
        wide = value.to(wider.get(value.dtype, value.dtype))
        if argument.alias_info is not None and argument.alias_info.is_write:
            written[id(wide)] = wide, value
        return wide

    def narrow_again(value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return type(value)(map(narrow_again, value))
        if id(value) in written:
            return written[id(value)][1]
        return value.to(narrower.get(value.dtype, value.dtype)) if torch.is_tensor(value) else value

    arguments = {argument.name: argument for argument in overload._schema.arguments}
    result = overload._op(
        *map(widen, args, arguments.values()),
        **{name: widen(value, arguments[name]) for name, value in kwargs.items()},
    )
    for wide, tensor in written.values():
        store(wide.to(tensor.dtype), tensor)
    return narrow_again(result)


def with_cuda_types(overload: Any) -> Callable[..., Any]:
    """The CPU's kernel, for the types that CUDA's has."""
    name, kernel = overload.__name__.partition(".")[0], overload._op

    def product(*args: Any, **kwargs: Any) -> Any:
        types = {value.dtype for value in (*args, *kwargs.values()) if isinstance(value, Tensor)}
        if not any(dtype.is_floating_point or dtype.is_complex for dtype in types):
            raise NotImplementedError(f'"{name}_cuda" not implemented for {types.pop()}')
        if len(types) == 1 and types.pop() in (*HALVES, torch.complex32):
            return _widened(overload, args, kwargs, _WIDEST)
        return kernel(*args, **kwargs)

    def other(*args: Any, **kwargs: Any) -> Any:
        try:
            return kernel(*args, **kwargs)
        except RuntimeError as error:
            if _CUDA_ALONE.search(str(error)):
                gpu.not_modelled(overload.name(), f"{overload.name()} for this type: {error}")
            lack = _LACKS_TYPE.search(str(error))
            if not lack or not _narrow_types([args, *kwargs.values()]):
                raise
            if _WIDE_ONLY.fullmatch(name) or (
                lack[1] == "Float8" and not _TAKE_FLOAT8.fullmatch(name)
            ):
                raise
        return _widened(overload, args, kwargs, _WIDER)

    return product if _PRODUCTS.fullmatch(name) else other
