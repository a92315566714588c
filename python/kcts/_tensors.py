"""The references and the judge, on NumPy arrays and PyTorch tensors."""

import ctypes
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kcts import _abi
from kcts._dtypes import name_of, numpy_dtype, torch_dtype

Array = np.ndarray[Any, Any]
BAD_INPUT = 2


def _is_torch(value: Any) -> bool:
    return hasattr(value, "untyped_storage")


def _is_operand(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_operand, value))
    return isinstance(value, np.ndarray) or _is_torch(value)


def _numbered(*groups: Mapping[str, Any]) -> dict[str, Any]:
    """The tensors of all `groups`. A list of tensors stands for its numbered members."""
    flat: dict[str, Any] = {}
    for name, value in (entry for group in groups for entry in group.items()):
        if not isinstance(value, list | tuple):
            tensors = {name: value}
        elif _is_operand(value):
            tensors = {f"{name}.{i}": member for i, member in enumerate(value)}
        else:
            tensors = {name: np.asarray(value)}
        for member, tensor in tensors.items():
            if tensor is not None and flat.setdefault(member, tensor) is not tensor:
                raise ValueError(f"the tensor {member!r} is given twice")
    return flat


def _take_operands(keywords: dict[str, Any]) -> dict[str, Any]:
    """Takes the tensors out of `keywords`, which leaves the attributes."""
    return {name: keywords.pop(name) for name in list(keywords) if _is_operand(keywords[name])}


def _host_words(name: str, value: Any) -> tuple[str, Array]:
    """A tensor's type, and its elements' bits in host memory."""
    dtype = name_of(getattr(value, "dtype", None))
    if dtype is None:
        raise ValueError(f"{name!r} is {getattr(value, 'dtype', type(value))}, which no op takes")
    if _is_torch(value):
        import torch

        integer = getattr(torch, f"int{8 * value.element_size()}")
        return dtype, value.detach().resolve_neg().view(integer).cpu().numpy()
    words = np.require(value, requirements="A").view(f"u{value.itemsize}")
    if dtype == "e2m1":
        if words.ndim == 0 or words.shape[-1] % 2:
            raise ValueError(f"{name!r} is e2m1, so its last size must be even")
        words = words[..., 0::2] | words[..., 1::2] << 4
    return dtype, words


class _Described:
    """An array of kcts_tensor, with the memory that it points at."""

    def __init__(self, tensors: Mapping[str, Any]) -> None:
        self._memory = {name: _host_words(name, value) for name, value in tensors.items()}
        self.array = (_abi.Tensor * len(tensors))()
        for tensor, (name, (dtype, words)) in zip(self.array, self._memory.items(), strict=True):
            sizes = ctypes.c_int64 * words.ndim
            tensor.name, tensor.data, tensor.ndim = name.encode(), words.ctypes.data, words.ndim
            tensor.device_type = _abi.DL_CPU
            tensor.code, tensor.bits, tensor.lanes = _abi.DLPACK_TYPES[dtype]
            tensor.shape = sizes(*words.shape)
            if not words.flags.c_contiguous:
                tensor.strides = sizes(*(stride // words.itemsize for stride in words.strides))


def _attribute_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return name_of(value) or str(value)


def _ask(
    op: str,
    inputs: Mapping[str, Any],
    attributes: Mapping[str, Any],
    function: Callable[[_abi.Query], int],
) -> tuple[int, str]:
    described = _Described(inputs)
    pairs = [
        _abi.Attribute(name.encode(), _attribute_text(value).encode())
        for name, value in attributes.items()
    ]
    said: list[str] = []
    query = _abi.Query(
        ctypes.sizeof(_abi.Query),
        op.encode(),
        (_abi.Attribute * len(pairs))(*pairs),
        len(pairs),
        described.array,
        len(inputs),
        _abi.Explain(lambda _, text: said.append(text.decode(errors="replace"))),
    )
    status = function(query)
    if status == BAD_INPUT:
        raise ValueError(said[0])
    return status, "".join(said)


def _like(example: Any, dtype: str, words: Array) -> Any:
    if example is not None:
        import torch

        return torch.from_numpy(words).to(example.device).view(torch_dtype(dtype))
    if dtype == "e2m1":
        pairs = np.stack([words & 15, words >> 4 & 15], axis=-1)
        words = pairs.reshape(*words.shape[:-1], 2 * words.shape[-1])
    return words.view(numpy_dtype(dtype))


def reference(op: str, inputs: Mapping[str, Any] | None = None, /, **more: Any) -> dict[str, Any]:
    """The outputs that define `op`, by name: PyTorch tensors if any input is one, else NumPy's.

    Keywords give attributes, and may give inputs too. Input that breaks the op's contract raises
    ValueError.
    """
    tensors = _numbered(inputs or {}, _take_operands(more))
    outputs: dict[str, tuple[str, Array]] = {}

    def allocate(_: None, pointer: Any) -> int | None:
        tensor = pointer.contents
        try:
            words = np.empty(tensor.shape[: tensor.ndim], f"i{tensor.bits * tensor.lanes // 8}")
        except MemoryError:
            return None
        outputs[tensor.name.decode()] = tensor.dtype, words
        return words.ctypes.data

    status, text = _ask(
        op, tensors, more, lambda query: _abi.library.kcts_reference(query, _abi.Allocate(allocate))
    )
    if status != 0:
        raise RuntimeError(text)
    example = next(filter(_is_torch, tensors.values()), None)
    return {name: _like(example, dtype, words) for name, (dtype, words) in outputs.items()}


def _arch_of(outputs: Mapping[str, Any]) -> str:
    """Where PyTorch computed these, if it was on a GPU."""
    for value in filter(_is_torch, outputs.values()):
        if value.is_cuda:
            import torch

            gpu = torch.cuda.get_device_properties(value.device)
            return (
                gpu.gcnArchName.split(":")[0] if torch.version.hip else f"sm_{gpu.major}{gpu.minor}"
            )
    return ""


def assert_conforms(
    op: str | None = None,
    inputs: Mapping[str, Any] | None = None,
    outputs: Mapping[str, Any] | None = None,
    /,
    *,
    arch: str | None = None,
    **attributes: Any,
) -> None:
    """Raises AssertionError unless `outputs` are right for `inputs`, by the op's derived tolerance.

    It also raises if nothing was judged, or if a plainly wrong answer would pass too. `arch` is
    where the outputs were computed, and defaults to the GPU that holds them. With none, or with "",
    the bounds admit every architecture that has the operands' format.

    The first three may be given by name. After all three, the keyword `outputs` is an attribute.
    """
    __tracebackhide__ = True
    op = attributes.pop("op", None) if op is None else op
    inputs = attributes.pop("inputs", None) if inputs is None else inputs
    outputs = attributes.pop("outputs", None) if outputs is None else outputs
    if op is None or not isinstance(inputs, Mapping) or not isinstance(outputs, Mapping):
        raise TypeError("assert_conforms() needs an op, and its inputs and outputs by name")
    flat = _numbered(outputs)
    got = _Described(flat)
    where = (_arch_of(flat) if arch is None else arch).encode()
    status, text = _ask(
        op,
        _numbered(inputs),
        attributes,
        lambda query: _abi.library.kcts_check(query, got.array, len(flat), where),
    )
    if status != 0:
        raise AssertionError(text)
