"""A call as faulty code sees it, and the register of mistakes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import ml_dtypes
import numpy as np

from contracts import memory
from contracts.memory import bits


@dataclass
class Mistake:
    op: str
    make: Callable
    tier: str
    every_seed: bool


MISTAKES = {}


def mistake(*ops, tier="gate", every_seed=False):
    """Registers a function that spoils an Attempt, as OP.FUNCTION for each op."""

    def register(make):
        for op in ops:
            name = f"{op}.{make.__name__}"
            assert name not in MISTAKES, name
            MISTAKES[name] = Mistake(op, make, tier, every_seed)
        return make

    return register


class Misread(Exception):
    """What the code took its input to be is not a valid call."""


class Attempt:
    """Right, unless a mistake changes one of these.

    [name]  an input, which may be replaced but not written to
    attrs   the attributes, as text
    result  the reference's answer for those two, computed on first use
    out     where each result is stored
    """

    def __init__(self, call, reference):
        self.op, self.attrs = call.op, dict(call.attrs)
        self.dtype, self.members = call.dtype, call.members
        self.inputs = {name: call.numpy(name) for name in call.inputs}
        self.out = {name: call.numpy(name) for name in call.outputs}
        self.reference = reference
        self._given = dict(self.inputs), call.attrs
        self._strides = {}

    def __getitem__(self, name):
        return self.inputs[name]

    def __setitem__(self, name, value):
        self.inputs[name] = np.asarray(value)

    @cached_property
    def result(self):
        return self.answer()

    def answer(self, **changed):
        """The reference's outputs, with e2m1 packed as the call's tensors have it."""
        try:
            outputs = self.reference(self.op, self.inputs | changed, **self.attrs)
        except ValueError as error:
            # If the call as given is refused too, the fault is the harness's, and must show.
            self.reference(self.op, self._given[0], **self._given[1])
            raise Misread(error) from error
        for name, value in outputs.items():
            if value.dtype == ml_dtypes.float4_e2m1fn:
                outputs[name] = bits(value)[..., 0::2] | bits(value)[..., 1::2] << 4
            if self.op == "silu_mul_quantize" and "counts" in self.inputs:
                masked = np.arange(value.shape[1]) >= self.inputs["counts"][:, None]
                bits(value)[masked] = bits(self.out[name])[masked]
        return outputs

    def cast(self, values, to):
        """Rounds f32 to FP8, saturating."""
        return self.reference("cast", x=np.asarray(values, np.float32), to=to)["y"]

    def read_with(self, name, strides_of):
        self[name] = memory.load(self[name], strides_of(self[name]))

    def write_with(self, name, strides_of):
        self._strides[name] = strides_of(self.out[name])

    def read_as(self, name, dtype):
        self[name] = memory.load_as(self[name], dtype)

    def narrow(self, name, dtype):
        self[name] = self[name].astype(dtype).astype(self[name].dtype)

    def write_only(self, name, part):
        """Leaves the rest of an output unwritten. `part` is a mask or a slice."""
        kept = self.out[name].copy()
        bits(kept)[part] = bits(self.result[name])[part]
        self.result[name] = kept

    def walk_axes(self, name, count):
        """The kernel has counters for the last `count` axes only."""
        self.write_only(name, (*[slice(1)] * (self.out[name].ndim - count), ...))

    def run(self, make=None):
        with np.errstate(all="ignore"):
            try:
                if make:
                    make(self)
                for name in self.out:
                    self._store(name)
            except Misread:
                # Real code would go out of bounds here. Storing nothing is as wrong, and safe.
                return

    def _store(self, name):
        out, value = self.out[name], np.asarray(self.result[name])
        value = value.astype(out.dtype, copy=False)
        if name in self._strides:
            memory.store(out, self._strides[name], value)
        else:
            # Misread sizes can give a result of another shape.
            both = (*map(slice, map(min, out.shape, value.shape)), ...)
            bits(out)[both] = bits(value)[both]


def whole_blocks(count, block):
    """How many elements a grid of max(1, count / block) blocks covers."""
    return count if count < block else count - count % block


def owners(lengths):
    """For each element of segments that lie end to end, its segment and its place in that."""
    lengths = np.asarray(lengths, np.int64)
    segment = np.repeat(np.arange(lengths.size), lengths)
    return segment, np.arange(segment.size) - (np.cumsum(lengths) - lengths)[segment]


def last_of_each(values):
    """A mask of the last occurrence of each value."""
    mask = np.zeros(values.size, bool)
    mask[values.size - 1 - np.unique(values[::-1], return_index=True)[1]] = True
    return mask
