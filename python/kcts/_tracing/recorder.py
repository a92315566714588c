"""The steps of one run of a reference, on their way to the library."""

import ctypes
import json
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch

from kcts import _abi
from kcts._errors import BadReference, Weak
from kcts._library import BAD_INPUT, answer, ask
from kcts._tensors import Described

_running = threading.local()


class TooLong(BaseException):
    """The run is past a limit. A reference's own `except Exception` must not hide that."""


class Limits(NamedTuple):
    operators: float = float("inf")
    elements_read: float = float("inf")


class Step(NamedTuple):
    """As in tolerances/traces/step.hpp."""

    operation: str
    size: int
    operands: Sequence[int]
    sizes: Sequence[int]
    number: str
    type: str
    label: str
    tensor: str


def send(trace: int, message: str, constants: dict[str, Any] | None = None) -> None:
    described = Described(constants or {})
    answer(_abi.library.kcts_record, trace, message, described.array, len(described.array))


class Recorder:
    def __init__(self, trace: int, limits: Limits) -> None:
        self._trace = trace
        self._limits = limits
        self._sent = 0
        self._operators = 0
        self._elements_read = 0
        self.steps: list[Step] = []
        self.constants: dict[str, Any] = {}
        self.tensors: list[weakref.ref[Any]] = []
        self.label = "an input"
        self.has_read = False
        # For kcts.quantized: the steps of its elements and its scales, and what they stand for.
        self.quantizers: dict[tuple[int, int], dict[str, Any]] = {}

    def begin(self, label: str) -> None:
        """The next steps are those of this operator."""
        self.label = label
        self._operators += 1
        if self._operators > self._limits.operators:
            raise TooLong(f"the reference calls more than {self._limits.operators} operators")

    def add(self, step: Step) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def flush(self, **members: Any) -> None:
        """Sends the steps that are new."""
        steps = self.steps[self._sent :]
        message = json.dumps({"steps": steps, **members})
        names = {step.tensor for step in steps}.intersection(self.constants)
        send(self._trace, message, {name: self.constants[name] for name in names})
        self._sent = len(self.steps)

    def read(self, step: int) -> torch.Tensor:
        """A step's elements in f64, for a reference whose shapes or branches follow from them."""
        self.has_read = True
        self._elements_read += self.steps[step].size
        if self._elements_read > self._limits.elements_read:
            raise TooLong(f"the reference reads over {self._limits.elements_read} elements")
        return self.values_of(step, must_be_certain=True)

    def values_of(self, step: int, must_be_certain: bool) -> torch.Tensor:
        self.flush()
        values = torch.empty(self.steps[step].size, dtype=torch.float64, device="cpu")
        address = ctypes.cast(values.data_ptr(), ctypes.POINTER(ctypes.c_double))
        status, text = ask(_abi.library.kcts_read, self._trace, step, must_be_certain, address)
        if status == BAD_INPUT:
            raise BadReference(text)
        if status != 0:
            raise Weak(
                f"weak: the reference needs the value of a tensor for {self.label}, but kernels "
                f"may differ on it: {text}. Keep it in a tensor, or choose with torch.where"
            )
        return values

    @contextmanager
    def in_use(self) -> Iterator[None]:
        earlier, _running.recorder = current(), self
        try:
            yield
        finally:
            _running.recorder = earlier


def current() -> Any:
    """This thread's Recorder, or None."""
    return getattr(_running, "recorder", None)
