"""The implementations that a Python file declares."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from kcts._abi import OPS

if TYPE_CHECKING:
    from kcts._call import Call

Function = TypeVar("Function", bound=Callable[["Call"], object])


class Unsupported(Exception):
    """A valid call that the implementation does not offer."""


@dataclass
class Implementation:
    run: Callable[["Call"], object]
    constraints: str
    script: Callable[["Call"], str] | None = None


implementations: dict[str, Implementation] = {}


def implements(op: str, constraints: str = "") -> Callable[[Function], Function]:
    """Declares a function that writes the outputs of `op`.

    `constraints`, such as "k%16,b=transposed", says where cases should be drawn.
    """
    if op not in OPS:
        nearest = difflib.get_close_matches(str(op), OPS, n=1, cutoff=0)[0]
        raise ValueError(f"unknown op {op!r}; did you mean {nearest!r}?")

    def declare(function: Function) -> Function:
        implementations[op] = Implementation(function, constraints)
        return function

    return declare
