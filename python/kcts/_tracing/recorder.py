"""The steps of one run of a reference, on their way to the library."""

import ctypes
import hashlib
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
    elements_behind: float = float("inf")  # in any one step that a read depends on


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


class Part(NamedTuple):
    """Some steps, and then the one that the reference read, with a digest of what it found."""

    message: str
    constants: dict[str, Any]
    read: tuple[int, int, bytes] | None = None  # the step, its size, and that digest


def _read(trace: int, step: int, size: int, must_be_certain: bool) -> tuple[int, str, torch.Tensor]:
    values = torch.empty(size, dtype=torch.float64, device="cpu")
    address = ctypes.cast(values.data_ptr(), ctypes.POINTER(ctypes.c_double))
    return *ask(_abi.library.kcts_read, trace, step, must_be_certain, address), values


def _digest(values: torch.Tensor) -> bytes:
    return hashlib.sha256(ctypes.string_at(values.data_ptr(), values.nbytes)).digest()


def repeat(trace: int, parts: list[Part]) -> bool:
    """Sends an earlier run again. False if the reference would now read other values."""
    for message, constants, read in parts:
        send(trace, message, constants)
        if read:
            status, _, values = _read(trace, *read[:2], True)
            if status != 0 or _digest(values) != read[2]:
                send(trace, json.dumps({"restart": True}))
                return False
    return True


class Recorder:
    def __init__(self, trace: int, limits: Limits) -> None:
        self._trace = trace
        self._limits = limits
        self._sent = 0
        self.operators = 0
        self._elements_read = 0
        self.steps: list[Step] = []
        self._largest_behind: list[int] = []  # for each step, among it and all that it depends on
        self.constants: dict[str, Any] = {}
        self.tensors: list[weakref.ref[Any]] = []
        self.label = "an input"
        self.parts: list[Part] = []
        # For kcts.quantized: the steps of its elements and its scales, and what they stand for.
        self.quantizers: dict[tuple[int, int], dict[str, Any]] = {}

    def begin(self, label: str) -> None:
        """The next steps are those of this operator."""
        self.label = label
        self.operators += 1
        if self.operators > self._limits.operators:
            raise TooLong(f"the reference calls more than {self._limits.operators} operators")

    def add(self, step: Step) -> int:
        self.steps.append(step)
        behind = (self._largest_behind[operand] for operand in step.operands)
        self._largest_behind.append(max([step.size, *behind]))
        return len(self.steps) - 1

    def flush(self, **members: Any) -> None:
        """Sends the steps that are new."""
        steps = self.steps[self._sent :]
        message = json.dumps({"steps": steps, **members})
        names = {step.tensor for step in steps}.intersection(self.constants)
        self.parts.append(Part(message, {name: self.constants[name] for name in names}))
        send(self._trace, message, self.parts[-1].constants)
        self._sent = len(self.steps)

    def read(self, step: int) -> torch.Tensor:
        """A step's elements in f64, for a reference whose shapes or branches follow from them."""
        self.count_real_elements(self.steps[step].size)
        if self._largest_behind[step] > self._limits.elements_behind:
            raise TooLong(
                f"the reference reads what depends on over {self._limits.elements_behind} elements"
            )
        values = self.values_of(step, must_be_certain=True)
        self.parts[-1] = self.parts[-1]._replace(read=(step, len(values), _digest(values)))
        return values

    def count_real_elements(self, count: int) -> None:
        """Before they are made."""
        self._elements_read += count
        if self._elements_read > self._limits.elements_read:
            raise TooLong(f"the reference reads over {self._limits.elements_read} elements")

    def values_of(self, step: int, must_be_certain: bool) -> torch.Tensor:
        self.flush()
        status, text, values = _read(self._trace, step, self.steps[step].size, must_be_certain)
        if status == BAD_INPUT:
            raise BadReference(text)
        if status != 0:
            raise Weak(
                f"weak: the reference needs the value of a tensor for {self.label}, but kernels "
                f"may differ on it: {text}. Keep it in a tensor, or take it as an input"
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
