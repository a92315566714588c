"""The tensors that a reference sees, and the memory that their views share."""

import contextlib
import gc
import weakref
from dataclasses import replace
from typing import Any

import torch

from kcts._errors import BadReference
from kcts._tracing.conversions import (
    from_tensor,
    in_other_words,
    require_known,
    to_tensor,
    with_same_bits,
)
from kcts._tracing.recorder import current
from kcts._tracing.values import Value, common_type, record

KEPT = "a tensor that a reference kept from an earlier run, and that has no values"
MOST_KEPT_ELEMENTS = 2**24


def _layout(meta: torch.Tensor) -> tuple[Any, ...]:
    return tuple(meta.shape), meta.stride(), meta.storage_offset()


def memory_order(meta: torch.Tensor) -> list[int]:
    """The axes, from the longest stride to the shortest."""
    if meta.is_contiguous():
        return list(range(meta.dim()))
    return sorted(range(meta.dim()), key=lambda axis: -meta.stride(axis))


def _is_distinct(view: Value) -> bool:
    """Whether each stride is longer than all that the shorter ones span."""
    span = 0
    for size, stride in sorted(view.axes(), key=lambda axis: axis[1]):
        if stride <= span:
            return False
        span += (size - 1) * stride
    return True


class Memory:
    """It starts as that of one dense tensor. A write replaces its value with a later step's."""

    def __init__(self, meta: torch.Tensor, value: Value) -> None:
        require_known(meta.dtype)
        self._layout, self._order, self._dtype = _layout(meta), memory_order(meta), meta.dtype
        self.recorder = current()
        self._value = value
        self._in_order: Value | None = None

    def read(self, meta: torch.Tensor) -> Value:
        if meta.dtype.itemsize != self._dtype.itemsize:
            words = in_other_words(self._flat(), self._dtype, meta.dtype)
            return replace(
                words, shape=tuple(meta.shape), strides=meta.stride(), offset=meta.storage_offset()
            )
        value = self._value if _layout(meta) == self._layout else self._view(meta)
        return with_same_bits(value, self._dtype, meta.dtype)

    def write(self, meta: torch.Tensor, value: Value) -> None:
        value = with_same_bits(value, meta.dtype, self._dtype)
        if _layout(meta) == self._layout:
            self._value, self._in_order = value, None
        elif value.size > 0:
            view = self._view(meta)
            if not _is_distinct(view):
                raise BadReference(
                    f"in {current().label}, the reference writes to elements that overlap"
                )
            steps, dtype = [view.step, value.flat()], common_type(view, value)
            self._in_order = record("overwrite", [self._value.size], steps, dtype, view.geometry())
            self._value = replace(self._in_order, shape=self._layout[0], strides=self._layout[1])

    def _flat(self) -> Value:
        if self._in_order is None:
            stored = self._value.permute(self._order)
            self._in_order = replace(
                stored, step=stored.flat(), shape=(stored.size,), strides=(1,), offset=0
            )
        return self._in_order

    def _view(self, meta: torch.Tensor) -> Value:
        shape, strides, offset = _layout(meta)
        view = replace(self._flat(), shape=shape, strides=strides, offset=offset)
        last = offset + sum((size - 1) * stride for size, stride in view.axes())
        if view.size > 0 and last >= self._value.size:
            raise BadReference(
                f"in {current().label}, the reference views memory that a tensor lacks"
            )
        return view


class Traced(torch.Tensor):  # type: ignore[misc]
    """It claims to be on the CPU, so that PyTorch takes the same path whatever the device."""

    meta: torch.Tensor
    memory: Memory

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls: Any, meta: torch.Tensor, memory: Memory) -> Any:
        shape, strides, offset = _layout(meta)
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, shape, strides, offset, dtype=meta.dtype, device="cpu"
        )
        tensor.meta, tensor.memory = meta, memory
        current().tensors.append(weakref.ref(tensor))
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator: Any, *_: Any, **__: Any) -> Any:
        raise RuntimeError(
            f"{operator} was given {KEPT}, or is in torch.func, which kcts cannot follow"
        )

    def __deepcopy__(self, _: Any) -> Any:
        return self.clone()

    def __repr__(self) -> str:
        return f"tensor(..., size={tuple(self.shape)}, dtype={self.dtype})"

    @property
    def value(self) -> Value:
        return self.memory.read(self.meta)

    def real_tensor(self) -> torch.Tensor:
        with torch._C.DisableTorchFunction(), torch.utils._python_dispatch._disable_current_modes():
            return to_tensor(self.value, self.dtype)


def traced(value: Value, dtype: torch.dtype) -> Any:
    meta = torch.empty(value.shape, dtype=dtype, device="meta")
    return Traced(meta, Memory(meta, value))


def twin_of(tensor: torch.Tensor, value: Value) -> Any:
    """For a real tensor, with its order of axes and what has been hung on it."""
    meta = torch.empty_like(tensor.detach(), device="meta")
    twin = Traced(meta, Memory(meta, value)).requires_grad_(tensor.requires_grad)
    vars(twin).update(vars(tensor) | vars(twin))
    if tensor.is_leaf and tensor.grad is not None:
        twin.grad = twin_of(tensor.grad, from_tensor(tensor.grad))
    return twin


def make_real_what_is_kept(device: Any) -> None:
    """A reference may have cached a table. That must serve its next run, and its eager ones."""
    recorder = current()
    for generation in (1, 2):
        if any(reference() is not None for reference in recorder.tensors):
            gc.collect(generation)
    kept = [tensor for reference in recorder.tensors if (tensor := reference()) is not None]
    recorder.tensors.clear()
    # A view holds on to its base, so it must go first.
    for tensor in reversed(kept):
        if tensor.numel() <= MOST_KEPT_ELEMENTS:
            values = recorder.values_of(tensor.value.flat(), must_be_certain=False)
            with contextlib.suppress(RuntimeError):  # autograd has it, or PyTorch cannot cast to it
                torch.utils.swap_tensors(tensor, values.view(tensor.shape).to(device, tensor.dtype))
