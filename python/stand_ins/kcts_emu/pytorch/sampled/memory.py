"""Tensors of which only parts exist. emulator/runtimes/host/large_tensors.cpp has the other side.

A tensor is partial once blocks that were left out could have written it. Of its elements, those are
known that have the value which they would have had if all blocks had run.
"""

import functools
from ctypes import CDLL, c_bool, c_char_p, c_int64, c_size_t, c_void_p
from typing import Any

import torch
from torch import Tensor

from kcts_emu import gpu
from kcts_emu.pytorch.host_memory import span_of

PAGE_BYTES = 4096
MOST_KNOWN_ELEMENTS = 1 << 21
MOST_WRITTEN_PAGES = 1 << 14


@functools.cache
def _emulator() -> CDLL:
    return gpu.bind(
        {
            "is_partial": (c_bool, c_void_p),
            "may_use": (c_bool, c_char_p, c_void_p, c_bool),
            "defer_copy": (None, c_void_p, c_void_p, c_void_p, c_size_t),
            "find_known": (c_size_t, c_void_p, c_void_p, c_size_t),
            "read_elements": (None, c_void_p, c_void_p, c_size_t, c_void_p, c_void_p),
            "write_only_known": (None, c_void_p, c_void_p, c_size_t, c_void_p),
        }
    )


def is_partial(tensor: Tensor) -> bool:
    return tensor.numel() > 0 and bool(_emulator().kcts_emu_is_partial(tensor.data_ptr()))


def has_nested_axes(tensor: Tensor) -> bool:
    """Whether a step along an axis passes all the elements of the axes with shorter strides."""
    span = 1
    for axis in reversed(_axes(tensor)):
        if tensor.stride(axis) < span:
            return False
        span += (tensor.size(axis) - 1) * tensor.stride(axis)
    return True


def defer_copy(operator: str, target: Tensor, source: Tensor) -> None:
    """Takes no memory. They have one shape and type, and `target` has nested axes."""
    item = target.itemsize
    axes = [
        number
        for axis in _axes(target)
        for number in (target.size(axis), target.stride(axis) * item, source.stride(axis) * item)
    ]
    _emulator().kcts_emu_defer_copy(
        _span(operator, target, True),
        _span(operator, source, False),
        (c_int64 * len(axes))(*axes),
        len(axes) // 3,
    )


def find_known(operator: str, tensor: Tensor) -> Tensor:
    """The numbers, in row-major order, of known elements. It may leave some out."""
    rest = _on_host(MOST_KNOWN_ELEMENTS, torch.int64)
    span = _span(operator, tensor, False)
    rest = rest[: _emulator().kcts_emu_find_known(span, rest.data_ptr(), len(rest))]
    numbers = torch.zeros_like(rest)
    for axis in _axes(tensor):
        if stride := tensor.stride(axis) * tensor.itemsize:
            index = (rest // stride).clamp_(max=tensor.size(axis) - 1)
            rest -= index * stride
            numbers += index * tensor.shape[axis + 1 :].numel()
    return numbers[rest == 0]


def read_elements(operator: str, tensor: Tensor, numbers: Tensor, are_known: Tensor) -> Tensor:
    """Gives them on the host, and clears `are_known` for those that are not."""
    offsets, values = _offsets(tensor, numbers), _on_host(len(numbers), tensor.dtype)
    _emulator().kcts_emu_read_elements(
        _span(operator, tensor, False),
        offsets.data_ptr(),
        len(offsets),
        values.data_ptr(),
        are_known.data_ptr(),
    )
    return values


def write_only_known(operator: str, tensor: Tensor, numbers: Tensor, values: Tensor) -> None:
    """Makes it partial, with these as its known elements, or as many as lie on a few pages."""
    offsets = _offsets(tensor, numbers)
    pages, page_numbers = (offsets // PAGE_BYTES).unique(return_inverse=True)
    is_kept = page_numbers % (len(pages) // MOST_WRITTEN_PAGES + 1) == 0
    offsets, values = offsets[is_kept], bytes_of(values)[is_kept]
    _emulator().kcts_emu_write_only_known(
        _span(operator, tensor, True), offsets.data_ptr(), len(offsets), values.data_ptr()
    )


def bytes_of(values: Tensor) -> Tensor:
    """A row for each, since PyTorch cannot index every type."""
    return values.unsqueeze(1).view(torch.uint8)


def _on_host(count: int, dtype: torch.dtype) -> Tensor:
    return torch.empty(count, dtype=dtype, device="cpu")


def _span(operator: str, tensor: Tensor, writing: bool) -> Any:
    span = (c_int64 * 3)(tensor.data_ptr(), span_of(tensor), tensor.itemsize)
    if not _emulator().kcts_emu_may_use(operator.encode(), span, writing):
        raise RuntimeError(f"{operator} may not use these {span[1]} bytes")
    return span


def _axes(tensor: Tensor) -> list[int]:
    """Those that have several elements, with the longest stride first."""
    axes = (axis for axis, size in enumerate(tensor.shape) if size > 1)
    return sorted(axes, key=tensor.stride, reverse=True)


def _offsets(tensor: Tensor, numbers: Tensor) -> Tensor:
    offsets = torch.zeros_like(numbers)
    for axis in _axes(tensor):
        index = numbers // tensor.shape[axis + 1 :].numel() % tensor.size(axis)
        offsets += index * (tensor.stride(axis) * tensor.itemsize)
    return offsets
