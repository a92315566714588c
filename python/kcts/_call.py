"""One call of an op, as a Python implementation sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from types import SimpleNamespace
from typing import Any

import numpy as np

from kcts import _abi
from kcts._dtypes import name_of_dlpack, numpy_dtype, torch_dtype, words_of_dlpack
from kcts._emulated import has_pytorch_gpu
from kcts._library import answer
from kcts._ops import signature_of


class Unsupported(Exception):
    """A valid call that the implementation does not offer."""


class Call:
    """Its tensors are views of the runner's memory, which is freed when the call is over.

    op      the op's name
    attrs   every attribute, as text
    inputs  the names of the tensors to read
    outputs the names of the tensors to write
    target  "cpu", "cuda", "hip" or "emu"
    arch    such as "sm_90"
    without the features that --without names, for which it should take a portable path
    """

    def __init__(self, raw: _abi.kcts_call) -> None:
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
        names = takewhile(bool, target.without) if target.without else ()
        self.without: frozenset[str] = frozenset(name.decode() for name in names)
        self._stays_on_host = False
        self._tensors: dict[str, _abi.DLTensor] = {
            entry.name.decode(): entry.tensor for entry in inputs + outputs
        }

    @property
    def device(self) -> str:
        """Where `torch` puts its views. It is "cuda:0" for an emulated GPU too."""
        if self.target == "emu":
            return "cuda:0" if has_pytorch_gpu() and not self._stays_on_host else "cpu"
        return "cpu" if self.target == "cpu" else f"cuda:{self._raw.target.contents.index}"

    @property
    def case_text(self) -> str:
        """The case that this is a call for."""
        return answer(_abi.library.kcts_case_of, self._raw)

    def dtype(self, name: str) -> str:
        """A tensor's type, such as "bf16"."""
        return name_of_dlpack(self._tensor(name).dtype)

    def address(self, name: str) -> int:
        """Of a tensor's first element."""
        return int(self._tensor(name).data)

    def members(self, name: str) -> list[str]:
        """The names of a list operand's members, in order."""
        count = sum(known.startswith(name + ".") for known in self._tensors)
        return [f"{name}.{i}" for i in range(count)]

    def numpy(self, name: str) -> np.ndarray[Any, Any]:
        """A view with an ml_dtypes type. e2m1 comes as uint8, two numbers to a byte."""
        if self.target in ("cuda", "hip"):
            raise Unsupported("NumPy cannot view a GPU's memory; use --target cpu, or call.torch")
        if self._raw.target.contents.kernels_only:
            raise Unsupported("the emulator runs large cases only for kernels; use --target cpu")
        words = np.asarray(SimpleNamespace(__array_interface__=self._words(name)))
        return words.view(numpy_dtype("u8" if self.dtype(name) == "e2m1" else self.dtype(name)))

    def torch(self, name: str) -> Any:
        """A view on the target's device."""
        import torch

        if self.device == "cpu":
            words = torch.from_numpy(self.numpy(name).view(self._words(name)["typestr"]))
        else:
            layout = self._words(name)
            if self.target == "emu" and 0 in layout["shape"]:
                layout["data"] = (0, False)  # its address is outside all of the emulator's memory
            holder = SimpleNamespace(__cuda_array_interface__=layout)
            words = torch.as_tensor(holder, device=self.device)
        return words.view(torch_dtype(self.dtype(name)))

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Marks the part of the call that `kcts bench` should time, in place of all of it."""
        self._raw.timed(self._raw, 1)
        yield
        self._raw.timed(self._raw, 0)

    def _largest_span(self) -> int:
        """Of any tensor, in elements."""
        return max(
            sum((one.shape[axis] - 1) * one.strides[axis] for axis in range(one.ndim))
            for one in self._tensors.values()
        )

    def _tensor(self, name: str) -> _abi.DLTensor:
        if name not in self._tensors:
            raise KeyError(f"{self.op} has no tensor {name!r}; {self._advice(name)}")
        return self._tensors[name]

    def _advice(self, name: str) -> str:
        signature = signature_of(self.op)
        if name in signature.lists:
            return f"that is a list, and call.members({name!r}) names its tensors"
        if name in signature.attributes:
            return f"that is an attribute, call.attrs[{name!r}]"
        if name in signature.operands:
            return "that is optional, and this call leaves it out"
        inputs, outputs = (
            ", ".join(f"{known}.i" if known in signature.lists else known for known in operands)
            for operands in (signature.inputs, signature.outputs)
        )
        return f"it reads {inputs} and writes {outputs}"

    def _words(self, name: str) -> dict[str, Any]:
        """The tensor as integers of its width, in the form of the array interfaces."""
        tensor = self._tensor(name)
        words = words_of_dlpack(tensor.dtype)
        return {
            "version": 3,
            "data": (tensor.data, False),
            "typestr": words.str,
            "shape": tuple(tensor.shape[: tensor.ndim]),
            "strides": tuple(stride * words.itemsize for stride in tensor.strides[: tensor.ndim]),
        }
