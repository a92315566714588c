"""The references and the judge, on NumPy arrays and PyTorch tensors."""

import ctypes
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kcts import _abi
from kcts._dtypes import (
    DLPACK_TYPES,
    name_of,
    name_of_dlpack,
    numpy_dtype,
    torch_dtype,
    words_of_dlpack,
)
from kcts._library import BAD_INPUT
from kcts._ops import Signature, signature_of

Array = np.ndarray[Any, Any]


def _is_torch(value: Any) -> bool:
    return hasattr(value, "untyped_storage")


def _holds_tensors(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_tensors, value))
    return isinstance(value, np.ndarray) or _is_torch(value)


def _members(signature: Signature, name: str, value: Any) -> dict[str, Any]:
    """The tensors that one argument stands for. A list of numbers is a tensor too."""
    if not isinstance(value, list | tuple):
        return {name: value}
    if _holds_tensors(value) or (name in signature.lists and any(map(np.ndim, value))):
        return {
            f"{name}.{i}": np.asarray(member) if isinstance(member, list | tuple) else member
            for i, member in enumerate(value)
        }
    return {name: np.asarray(value)}


def _numbered(op: str, *groups: Mapping[str, Any]) -> dict[str, Any]:
    """The tensors of all `groups`, with the members of a list operand numbered."""
    flat: dict[str, Any] = {}
    for name, value in (entry for group in groups for entry in group.items()):
        for member, tensor in _members(signature_of(op), name, value).items():
            if tensor is not None and flat.setdefault(member, tensor) is not tensor:
                raise ValueError(f"the tensor {member!r} is given twice")
    return flat


def _take_inputs(op: str, keywords: dict[str, Any]) -> dict[str, Any]:
    """Leaves in `keywords` what the library takes as text: attributes, and inline inputs.

    A tensor is taken under any name, so that the library can say what is wrong with the name.
    """
    inputs = {name for name, operand in signature_of(op).inputs.items() if not operand["inline"]}
    taken = [name for name, value in keywords.items() if name in inputs or _holds_tensors(value)]
    return {name: keywords.pop(name) for name in taken}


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


class Described:
    """An array of kcts_tensor, with the memory that it points at."""

    def __init__(self, tensors: Mapping[str, Any]) -> None:
        self._memory = {name: _host_words(name, value) for name, value in tensors.items()}
        self.array = (_abi.kcts_tensor * len(tensors))()
        for entry, (name, (dtype, words)) in zip(self.array, self._memory.items(), strict=True):
            sizes = ctypes.c_int64 * words.ndim
            entry.name, tensor = name.encode(), entry.tensor
            tensor.data, tensor.ndim = words.ctypes.data, words.ndim
            tensor.device = _abi.DLDevice(_abi.kDLCPU)
            tensor.dtype = _abi.DLDataType(*DLPACK_TYPES[dtype])
            tensor.shape = sizes(*words.shape)
            if not words.flags.c_contiguous:
                tensor.strides = sizes(*(stride // words.itemsize for stride in words.strides))


def _attribute_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return name_of(value) or str(value)


def ask_about(
    op: str,
    inputs: Mapping[str, Any],
    attributes: Mapping[str, Any],
    function: Callable[[_abi.kcts_query], int],
) -> tuple[int, str]:
    described = Described(inputs)
    pairs = [
        _abi.kcts_attribute(name.encode(), _attribute_text(value).encode())
        for name, value in attributes.items()
    ]
    said: list[str] = []
    query = _abi.kcts_query(
        ctypes.sizeof(_abi.kcts_query),
        op.encode(),
        (_abi.kcts_attribute * len(pairs))(*pairs),
        len(pairs),
        described.array,
        len(inputs),
        _abi.kcts_query_explain(lambda _, text: said.append(text.decode(errors="replace"))),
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
    tensors = _numbered(op, inputs or {}, _take_inputs(op, more))
    outputs: dict[str, tuple[str, Array]] = {}

    def allocate(_: None, pointer: Any) -> int | None:
        name, tensor = pointer.contents.name.decode(), pointer.contents.tensor
        try:
            words = np.empty(tensor.shape[: tensor.ndim], words_of_dlpack(tensor.dtype))
        except MemoryError:
            return None
        outputs[name] = name_of_dlpack(tensor.dtype), words
        return words.ctypes.data

    callback = _abi.kcts_reference_allocate(allocate)
    status, text = ask_about(
        op, tensors, more, lambda ask: _abi.library.kcts_reference(ask, callback)
    )
    if status != 0:
        raise RuntimeError(text)
    example = next(filter(_is_torch, tensors.values()), None)
    return {name: _like(example, dtype, words) for name, (dtype, words) in outputs.items()}


def arch_of(outputs: Mapping[str, Any]) -> str:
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
    flat = _numbered(op, outputs)
    got = Described(flat)
    where = (arch_of(flat) if arch is None else arch).encode()
    status, text = ask_about(
        op,
        _numbered(op, inputs),
        attributes,
        lambda query: _abi.library.kcts_check(query, got.array, len(flat), where),
    )
    if status != 0:
        raise AssertionError(text)
