"""The implementations that a Python file declares."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from kcts._call import Call
from kcts._subject import resolved
from kcts._user_op import UserOp, user_ops

Function = TypeVar("Function", bound=Callable[[Call], object])


@dataclass
class Implementation:
    run: Callable[[Call], object]
    constraints: str
    script: Callable[[Call], str] | None = None


implementations: dict[str, Implementation] = {}
# Only a worker refuses these, since a notebook or a test may well declare an op again.
repeated: list[str] = []
# In a worker, the functions under @kcts.cases. One stands in for an op's missing implementation.
is_worker = False
tests: dict[str, list[Implementation]] = {}
declining: dict[str, Implementation] = {}  # those that need pytest, and say so for each case


def _place(function: Callable[[Call], object]) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return repr(function)
    return f"{code.co_name} ({Path(code.co_filename).name}:{code.co_firstlineno})"


def implements(op: str | UserOp, constraints: str = "") -> Callable[[Function], Function]:
    """Declares a function that writes the outputs of `op`.

    `constraints`, such as "k%16,b=transposed", says where cases should be generated. An op has one
    function, which may be declared several times with different constraints.
    """
    known = resolved(op)
    name = known if isinstance(known, str) else known.name

    def declare(function: Function) -> Function:
        alternatives = [constraints]
        if earlier := implementations.get(name):
            if earlier.run is function:
                alternatives.append(earlier.constraints)
            else:
                repeated.append(
                    f"both {_place(earlier.run)} and {_place(function)} implement {name}"
                )
        joined = ";".join(alternatives) if all(alternatives) else ""
        implementations[name] = Implementation(function, joined)
        return function

    return declare


def settle() -> None:
    """For a worker that has loaded a file. Raises ValueError unless each op has one function."""
    for name, (first, *others) in tests.items():
        if name not in implementations and others:
            repeated.append(f"both {_place(first.run)} and {_place(others[0].run)} test {name}")
        implementations.setdefault(name, first)
    for name, implementation in declining.items():
        implementations.setdefault(name, implementation)
    if not implementations:
        ops = f", for {' or '.join(user_ops)}" if user_ops else ""
        raise ValueError(f"it has no function with @kcts.implements or @kcts.cases{ops}")
    if repeated:
        raise ValueError(f"{repeated[0]}; write one function that chooses between them")
    for name in implementations.keys() & user_ops.keys():
        user_ops[name].define(is_listed=True)
