"""How a plain function of PyTorch tensors becomes an implementation.

A function's parameters are named after the op's inputs and attributes, and it returns the outputs
by name. It uses nothing but PyTorch and what it imports itself, so its source can go into a
stand-alone script. It never repairs a result.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from kcts._call import Call
from kcts._dtypes import LIBRARY_NAMES, torch_dtype
from kcts._registry import Implementation, Unsupported, implementations
from kcts.torch_ops.script import stand_alone_script

Outputs = dict[str, Any]
Function = Callable[..., Outputs]
# Is given the function's arguments, and says which documented restriction they break, if any.
Restriction = Callable[[Any], str | None]


@dataclass
class Mapped:
    op: str
    function: Function
    constraints: str
    gpu_constraints: str
    declines: Restriction

    def arguments(self, call: Call) -> dict[str, Any]:
        values: dict[str, Any] = {name: _typed(text) for name, text in call.attrs.items()}
        for name in call.inputs:
            stem = name.partition(".")[0]
            if stem not in values:
                values[stem] = (
                    call.torch(name) if stem == name else [*map(call.torch, call.members(stem))]
                )
        return values

    def accepted(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: values.get(name) for name in inspect.signature(self.function).parameters}

    def run(self, call: Call) -> None:
        values = self.arguments(call)
        reason = self.declines(type("Arguments", (), values))
        if reason:
            raise Unsupported(reason)
        try:
            results = self.function(**self.accepted(values))
        except torch.OutOfMemoryError as error:
            raise Unsupported("PyTorch has no room for its own results") from error
        for name in call.outputs:
            stem, _, member = name.partition(".")
            _copy_bits(
                name, results[stem][int(member)] if member else results[stem], call.torch(name)
            )

    def script(self, call: Call) -> str:
        return stand_alone_script(call, self.function, self.accepted(self.arguments(call)))


_mapped: list[Mapped] = []


def maps(
    op: str,
    constraints: str = "",
    *,
    on_gpu: str | None = None,
    declines: Restriction = lambda _: None,
) -> Callable[[Function], Function]:
    """`on_gpu` takes the place of `constraints` there."""

    def add(function: Function) -> Function:
        _mapped.append(
            Mapped(op, function, constraints, constraints if on_gpu is None else on_gpu, declines)
        )
        return function

    return add


def declare(on_gpu: bool) -> None:
    for mapped in _mapped:
        constraints = mapped.gpu_constraints if on_gpu else mapped.constraints
        implementations[mapped.op] = Implementation(mapped.run, constraints, mapped.script)


def _typed(text: str) -> Any:
    if text in LIBRARY_NAMES:
        return torch_dtype(text)
    if text in ("true", "false"):
        return text == "true"
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text


def _copy_bits(name: str, result: Any, output: Any) -> None:
    if (result.dtype, result.shape) != (output.dtype, output.shape):
        raise TypeError(
            f"{name} came back as {result.dtype} {list(result.shape)}, "
            f"not {output.dtype} {list(output.shape)}"
        )
    words = getattr(torch, f"int{8 * output.element_size()}")
    output.view(words).copy_(result.detach().view(words))
