"""How a plain function of PyTorch tensors becomes an implementation.

A function's parameters are named after the op's operands and attributes, and it returns the outputs
by name. It uses nothing but PyTorch and what it imports itself, so its source can go into a
stand-alone script. It never repairs a result.
"""

import copy
import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any, Literal

import torch

from kcts._call import Call, Unsupported
from kcts._dtypes import LIBRARY_NAMES, torch_dtype
from kcts._ops import signature_of
from kcts._registry import Implementation, implementations
from kcts.torch_ops.script import stand_alone_script

Outputs = dict[str, Any]
Function = Callable[..., Outputs]
# Is given the call's operands and attributes, and says which restriction they break, if any.
Restriction = Callable[[Any], str | None]
# On an emulated GPU, only "emu" functions get its tensors. ATen's kernels are not emulated, so the
# others are those for the CPU.
Device = Literal["cpu", "gpu", "emu"]


@dataclass
class Mapped:
    function: Function
    constraints: str
    on: Device | None
    declines: Sequence[Restriction]
    refusals: Sequence[str]

    def arguments(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: values.get(name) for name in inspect.signature(self.function).parameters}

    def results(self, values: dict[str, Any], call: Call) -> Outputs:
        arguments = self.arguments(values)
        try:
            with call.timed():
                return self.function(**arguments)
        except torch.cuda.OutOfMemoryError as error:
            raise Unsupported("PyTorch has no room for its own results") from error
        except Exception as error:
            for refusal in self.refusals:
                if found := re.search(refusal, str(error)):
                    raise Unsupported(f"the library says: {found[0]}") from error
            raise


class Candidates(list[Mapped]):
    """The functions that map one op."""

    def choose(self, call: Call) -> tuple[Mapped, Call, dict[str, Any]]:
        """Also gives the call and its values on the device that the function is for."""
        on_host = copy.copy(call)
        on_host._stays_on_host = True
        values_of = cache(_values)
        for mapped in self:
            placed = call if mapped.on == "emu" else on_host
            given = SimpleNamespace(**values_of(placed))
            reason = next(filter(None, (declines(given) for declines in mapped.declines)), None)
            if reason is None:
                return mapped, placed, values_of(placed)
        raise Unsupported(reason)

    def constraints(self) -> str:
        alternatives = [mapped.constraints for mapped in self]
        return ";".join(alternatives) if all(alternatives) else ""

    def run(self, call: Call) -> None:
        mapped, call, values = self.choose(call)
        results = mapped.results(values, call)
        for name in call.outputs:
            stem, _, member = name.partition(".")
            result = results[stem][int(member)] if member else results[stem]
            _copy_bits(name, result, call.torch(name))

    def script(self, call: Call) -> str:
        try:
            mapped, call, values = self.choose(call)
        except Unsupported:
            return ""
        return stand_alone_script(call, mapped.function, mapped.arguments(values))


_mapped: list[tuple[str, Mapped]] = []


def maps(
    op: str,
    constraints: str = "",
    *,
    on: Device | None = None,
    declines: Sequence[Restriction] = (),
    refusals: Sequence[str] = (),
) -> Callable[[Function], Function]:
    """`declines` are asked before the call. `refusals` match the library's own argument checks."""

    def add(function: Function) -> Function:
        _mapped.append((op, Mapped(function, constraints, on, declines, refusals)))
        return function

    return add


def declare(device: Device) -> None:
    ops: dict[str, Candidates] = {}
    for op, mapped in _mapped:
        if mapped.on in (None, "emu", device):
            ops.setdefault(op, Candidates()).append(mapped)
    for op, found in ops.items():
        implementations[op] = Implementation(found.run, found.constraints(), found.script)


def only(attribute: str, value: object) -> Restriction:
    reason = f"the library has only {attribute}={value}"
    return lambda given: None if getattr(given, attribute) == value else reason


def adds_in_storage(operand: str) -> Restriction:
    """For a library that does not promise to add 16-bit data in f32."""

    def declines(given: Any) -> str | None:
        data = getattr(given, operand)
        dtype = (data[0] if isinstance(data, list) else data).dtype
        if given.accumulate == "f32" and dtype != torch.float32:
            return "the library does not promise to add 16-bit data in f32"
        return None

    return declines


def any_rank(constraints: str, field: str = "rank") -> str:
    return ";".join(f"{alternative},{field}=*" for alternative in constraints.split(";"))


def in_storage(*alternatives: str) -> str:
    """The constraints that go with `adds_in_storage`."""
    return ";".join(
        ",".join(filter(None, [way, alternative]))
        for alternative in alternatives or [""]
        for way in ("accumulate=storage", "dtype=f32")
    )


def _typed(attribute: dict[str, Any], text: str) -> Any:
    match attribute:
        case {"type": "integer"}:
            return int(text)
        case {"type": "real"}:
            return float(text)
        case {"choices": ["false", "true"] | ["true", "false"]}:
            return text == "true"
        case {"type": "choice", "choices": choices} if set(choices) <= LIBRARY_NAMES.keys():
            return torch_dtype(text)
    return text


def _values(call: Call) -> dict[str, Any]:
    signature = signature_of(call.op)
    values = {name: _typed(signature.attributes[name], text) for name, text in call.attrs.items()}
    for name in signature.operands:
        if name in call.inputs + call.outputs:
            values[name] = call.torch(name)
        elif name in signature.lists:
            values[name] = [*map(call.torch, call.members(name))]
    if call.op == "group_index_select_backward":
        values["rows"] = values["rows"].cpu()  # sizes, which a program has on the host
    return values


def _copy_bits(name: str, result: Any, output: Any) -> None:
    if (result.dtype, result.shape) != (output.dtype, output.shape):
        raise TypeError(
            f"{name} came back as {result.dtype} {list(result.shape)}, "
            f"not {output.dtype} {list(output.shape)}"
        )
    if result.data_ptr() != output.data_ptr():
        words = getattr(torch, f"int{8 * output.element_size()}")
        output.view(words).copy_(result.detach().view(words))
