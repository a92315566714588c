"""The implementations that a Python file declares."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from kcts._call import Call
from kcts._ops import describe

Function = TypeVar("Function", bound=Callable[[Call], object])


@dataclass
class Implementation:
    run: Callable[[Call], object]
    constraints: str
    script: Callable[[Call], str] | None = None


implementations: dict[str, Implementation] = {}
# Only a worker refuses these, since a notebook or a test may well declare an op again.
repeated: list[str] = []


def _place(function: Callable[[Call], object]) -> str:
    code = getattr(function, "__code__", None)
    if code is None:
        return repr(function)
    return f"{code.co_name} ({Path(code.co_filename).name}:{code.co_firstlineno})"


def implements(op: str, constraints: str = "") -> Callable[[Function], Function]:
    """Declares a function that writes the outputs of `op`.

    `constraints`, such as "k%16,b=transposed", says where cases should be generated. An op has one
    function, which may be declared several times with different constraints.
    """
    describe(op)  # refuses an unknown op

    def declare(function: Function) -> Function:
        alternatives = [constraints]
        if earlier := implementations.get(op):
            if earlier.run is function:
                alternatives.append(earlier.constraints)
            else:
                repeated.append(f"both {_place(earlier.run)} and {_place(function)} implement {op}")
        joined = ";".join(alternatives) if all(alternatives) else ""
        implementations[op] = Implementation(function, joined)
        return function

    return declare
