"""One call of an op, as a Python implementation sees it."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np

from kcts import _abi
from kcts._dtypes import numpy_dtype, torch_dtype
from kcts._registry import Unsupported


class Call:
    """Its tensors are views of the runner's memory, which is freed when the call is over.

    op      the op's name
    attrs   every attribute, as text
    inputs  the names of the tensors to read
    outputs the names of the tensors to write
    target  "cpu", "cuda", "hip" or "emu"
    arch    such as "sm_90"
    device  the target as PyTorch names it
    """

    def __init__(self, raw: _abi.Call) -> None:
        self._raw = raw
        target = raw.target.contents
        self.op: str = raw.op.decode()
        self.attrs: dict[str, str] = {
            entry.name.decode(): entry.value.decode()
            for entry in raw.attributes[: raw.attribute_count]
        }
        inputs, outputs = raw.inputs[: raw.input_count], raw.outputs[: raw.output_count]
        self.inputs: list[str] = [tensor.name.decode() for tensor in inputs]
        self.outputs: list[str] = [tensor.name.decode() for tensor in outputs]
        self.target: str = target.kind.decode()
        self.arch: str = target.arch.decode()
        self.device = f"cuda:{target.index}" if self.target in ("cuda", "hip") else "cpu"
        self._tensors: dict[str, _abi.Tensor] = dict(
            zip(self.inputs + self.outputs, inputs + outputs, strict=True)
        )

    def dtype(self, name: str) -> str:
        """A tensor's type, such as "bf16"."""
        return self._tensor(name).dtype

    def members(self, name: str) -> list[str]:
        """The names of a list operand's members, in order."""
        count = sum(known.startswith(name + ".") for known in self._tensors)
        return [f"{name}.{i}" for i in range(count)]

    def numpy(self, name: str) -> np.ndarray[Any, Any]:
        """A view with an ml_dtypes type. e2m1 comes as uint8, two numbers to a byte."""
        if self.device != "cpu":
            raise Unsupported("NumPy cannot view a GPU's memory; use --target cpu, or call.torch")
        words = np.asarray(SimpleNamespace(__array_interface__=self._words(name)))
        return words.view(numpy_dtype("u8" if self.dtype(name) == "e2m1" else self.dtype(name)))

    def torch(self, name: str) -> Any:
        """A view on the target's device."""
        import torch

        if self.device == "cpu":
            words = torch.from_numpy(self.numpy(name).view(self._words(name)["typestr"]))
        else:
            holder = SimpleNamespace(__cuda_array_interface__=self._words(name))
            words = torch.as_tensor(holder, device=self.device)
        return words.view(torch_dtype(self.dtype(name)))

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Marks the part of the call that `kcts bench` should time, in place of all of it."""
        self._raw.timed(ctypes.addressof(self._raw), 1)
        yield
        self._raw.timed(ctypes.addressof(self._raw), 0)

    def _tensor(self, name: str) -> _abi.Tensor:
        if name not in self._tensors:
            raise KeyError(f"{self.op} has no tensor {name!r}; it has {', '.join(self._tensors)}")
        return self._tensors[name]

    def _words(self, name: str) -> dict[str, Any]:
        """The tensor as integers of its width, in the form of the array interfaces."""
        tensor = self._tensor(name)
        width = tensor.bits * tensor.lanes // 8
        return {
            "version": 3,
            "data": (tensor.data, False),
            "typestr": np.dtype(f"i{width}").str,
            "shape": tuple(tensor.shape[: tensor.ndim]),
            "strides": tuple(stride * width for stride in tensor.strides[: tensor.ndim]),
        }
