"""CPU tensors that share the memory of CUDA tensors, and the way back."""

import ctypes
import functools
import os
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from kcts_emu import gpu

CPU = torch.device("cpu")
CUDA = torch.device("cuda", 0)

# A view that spans more than this is prepared in pieces, if that leaves out most of the span.
_LARGE_SPAN_BYTES = 1 << 24
_LEAST_GAP_BYTES = 1 << 16


def span_of(tensor: Tensor) -> int:
    """The bytes from its first element to the end of its last."""
    if tensor.numel() == 0:
        return 0
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    return int((1 + sum((size - 1) * stride for size, stride in steps)) * tensor.itemsize)


def _pieces(address: int, axes: list[tuple[int, int]], item: int) -> Iterator[tuple[int, int]]:
    """`axes` has (stride in bytes, size), with the largest stride first."""
    span = item + sum(stride * (size - 1) for stride, size in axes)
    if axes:
        stride, size = axes[0]
        if stride - (span - stride * (size - 1)) >= _LEAST_GAP_BYTES:
            for index in range(size):
                yield from _pieces(address + index * stride, axes[1:], item)
            return
    yield address, span


def _prepare(operator: str, tensor: Tensor, writing: bool) -> None:
    address = tensor.data_ptr()
    if tensor.is_contiguous():
        return gpu.prepare_for_host(operator, address, tensor.nbytes, writing)
    if (span := span_of(tensor)) < _LARGE_SPAN_BYTES:
        return gpu.prepare_for_host(operator, address, span, writing)
    item = tensor.itemsize
    axes = [(step * item, size) for step, size in zip(tensor.stride(), tensor.shape, strict=True)]
    axes = sorted((axis for axis in axes if axis[1] > 1), reverse=True)
    for start, size in _pieces(address, axes, item):
        gpu.prepare_for_host(operator, start, size, writing)


def host_view(operator: str, tensor: Tensor, writing: bool, storages: dict[int, Any]) -> Tensor:
    """Views that are made with the same `storages` alias as their tensors do, so that ATen's
    checks of overlap still work. An empty view owns its memory, and so can grow."""
    if tensor.numel() == 0:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype)
    if tensor._is_zerotensor():
        return torch.zeros(tensor.shape, dtype=tensor.dtype)
    storage = tensor.untyped_storage()
    address = storage.data_ptr()
    if address == 0:
        raise RuntimeError(f"{operator} was given a tensor whose storage has no memory")
    _prepare(operator, tensor, writing)
    shared = storages.get(storage._cdata)
    if shared is None:
        shared = torch._C._construct_storage_from_data_pointer(address, CPU, storage.nbytes())
        storages[storage._cdata] = shared
    view = torch.empty(0, dtype=tensor.dtype)
    view.set_(shared, tensor.storage_offset(), tensor.shape, tensor.stride())
    if tensor.is_conj():
        torch._C._set_conj(view, True)
    if tensor.is_neg():
        torch._C._set_neg(view, True)
    return view


@functools.cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL(os.path.join(gpu.STAND_INS, "libcuda.so.1"))


def fill_lazily(tensor: Tensor, value: Any = None) -> bool:
    """Setting all bytes of an allocation alike takes no memory. False if this is no such fill."""
    size = tensor.nbytes
    if size < _LARGE_SPAN_BYTES or size != tensor.untyped_storage().nbytes():
        return False
    if isinstance(value, Tensor) or not tensor.is_contiguous() or tensor.is_neg():
        return False
    element = torch.empty(1, dtype=tensor.dtype)
    element = element.zero_() if value is None else element.fill_(value)
    byte, *others = set(element.view(torch.uint8).tolist())
    address = ctypes.c_uint64(tensor.data_ptr())
    return not others and driver().cuMemsetD8_v2(address, byte, ctypes.c_size_t(size)) == 0


def to_device(operator: str, value: Tensor) -> Tensor:
    """It keeps its strides, unless it is expanded."""
    if value.layout is not torch.strided or value.is_quantized or value.is_nested:
        return value.to(CUDA)
    if value.is_contiguous() and not (value.is_conj() or value.is_neg()):
        result = torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device=CUDA)
        address, size = result.data_ptr(), value.nbytes
        gpu.prepare_for_host(operator, address, size, True)
        ctypes.memmove(address, value.data_ptr(), size)
    else:
        strides = (value.contiguous() if 0 in value.stride() else value).stride()
        result = torch.empty_strided(value.shape, strides, dtype=value.dtype, device=CUDA)
        host_view(operator, result, True, {}).copy_(value)
    return result


def write_back(operator: str, view: Tensor, tensor: Tensor) -> None:
    """An operator may resize its output, or give it other memory. The tensor then follows."""
    is_in_place = view.data_ptr() == tensor.data_ptr() and view.stride() == tensor.stride()
    if is_in_place and view.shape == tensor.shape:
        return
    value = view.clone()
    if value.shape != tensor.shape:
        tensor.resize_(value.shape).as_strided_(value.shape, value.stride())
    host_view(operator, tensor, True, {}).copy_(value)
