"""The rule of each operator, by its name without an overload or the mark of an in-place form."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from kcts._errors import BadReference
from kcts._tracing.recorder import current

Function = TypeVar("Function", bound=Callable[..., Any])


class Rule(NamedTuple):
    """Its parameters have the schema's names, with `x` for `self`, and `result` for the outputs on
    the meta device. It gives their values, which are then rounded to their types and shaped."""

    function: Callable[..., Any]
    parameters: frozenset[str]
    # Its tensors and numbers first take their common type, as in PyTorch.
    is_elementwise: bool


RULES: dict[str, Rule] = {}


def rule(*names: str, is_elementwise: bool = False) -> Callable[[Function], Function]:
    def declare(function: Function) -> Function:
        parameters = frozenset(inspect.signature(function).parameters)
        RULES.update(dict.fromkeys(names, Rule(function, parameters, is_elementwise)))
        return function

    return declare


def elementwise(*names: str) -> Callable[[Function], Function]:
    return rule(*names, is_elementwise=True)


def no_rule(detail: str = "") -> BadReference:
    return BadReference(
        f"kcts has no rule for {current().label}{detail}, so it cannot judge by this reference"
    )
