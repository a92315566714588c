"""The library's functions for the cases of one op, built-in or not."""

import ctypes
from collections.abc import Callable, Iterable
from typing import Any

from kcts import _abi
from kcts._call import Call
from kcts._errors import BadReference
from kcts._library import BAD_INPUT, ask
from kcts._ops import describe
from kcts._user_op import UserOp, raise_interruption, user_ops

MOST_BYTES = 1 << 26  # of a case, by default


def fields_of(text: str) -> dict[str, str]:
    return dict(field.split("=") for field in text.rpartition(":")[2].split(",") if field)


def with_fields(text: str, **changes: Any) -> str:
    fields = fields_of(text) | changes
    return (
        f"{text.rpartition(':')[0]}:{','.join(f'{name}={value}' for name, value in fields.items())}"
    )


def resolved(op: str | UserOp) -> str | UserOp:
    if isinstance(op, UserOp) or op in user_ops:
        return user_ops[op] if isinstance(op, str) else op
    if not isinstance(op, str):
        raise TypeError(f"{op!r} is neither an op from @kcts.op nor the name of a built-in one")
    describe(op)  # refuses an unknown op
    return op


class Subject:
    """Its cases have the op's own name, whatever the library calls it."""

    def __init__(
        self, op: str | UserOp, constraints: str, most_bytes: int, is_listed: bool = False
    ) -> None:
        op = resolved(op)
        self.user_op = None if isinstance(op, str) else op
        self.name = op if isinstance(op, str) else op.name
        self.constraints = constraints
        self._most_bytes = most_bytes
        self._is_listed = is_listed

    @property
    def key(self) -> str:
        return self.user_op.define(self._is_listed) if self.user_op else self.name

    def plan(self, tier: str, seed: int) -> list[str]:
        """The same on every device, so that a test's id names the same case everywhere."""
        planned = self._answer(
            _abi.library.kcts_plan, self.key, tier, seed, "cpu", self.constraints
        )
        return self.select(planned.splitlines())

    def draw(self, seed: int) -> str:
        return self._answer(_abi.library.kcts_draw, self.key, seed, "cpu", self.constraints)

    def select(self, cases: Iterable[str]) -> list[str]:
        """Those that are valid, and that the kernel is said to take."""
        lines = self._inward("\n".join(cases))
        return self._answer(
            _abi.library.kcts_select, lines, self.constraints, self._most_bytes
        ).splitlines()

    def shrink(self, case: str, verdict: Callable[[str], int]) -> str:
        """`verdict` is as `still_fails` in kcts/library.h."""
        still_fails = _abi.kcts_shrink_still_fails(
            lambda _, text: verdict(self._outward(text.decode()))
        )
        return self._answer(_abi.library.kcts_shrink, self._inward(case), still_fails)

    def run(self, case: str, arch: str, work: Callable[[Call], bool]) -> tuple[int, str]:
        """Gives `work` the case's tensors on the host, and judges them if it returns true."""
        errors: list[BaseException] = []

        def run(pointer: Any) -> int:
            try:
                return _abi.KCTS_OK if work(Call(pointer.contents)) else _abi.KCTS_UNSUPPORTED
            except BaseException as error:  # it cannot pass through the library
                errors.append(error)
                return _abi.KCTS_UNSUPPORTED

        constraints = ctypes.create_string_buffer(self.constraints.encode())
        plugin = _abi.kcts_plugin(
            _abi.ABI_VERSION,
            ctypes.sizeof(_abi.kcts_plugin),
            b"",
            _abi.kcts_plugin_offers(lambda _: 1),
            _abi.kcts_plugin_run(run),
            _abi.kcts_plugin_constraints(lambda _: ctypes.addressof(constraints)),
        )
        status, text = self._ask(_abi.library.kcts_try, self._inward(case), arch, plugin)
        if errors:
            raise errors[0]
        if status == BAD_INPUT:
            raise self._refusal(text)
        return status, text

    def _inward(self, text: str) -> str:
        return text.replace(f"{self.name}:v", f"{self.key}:v")

    def _outward(self, text: str) -> str:
        return text.replace(self.key, self.name)

    def _ask(self, function: Any, *arguments: Any) -> tuple[int, str]:
        status, text = ask(function, *arguments)
        raise_interruption()
        return status, self._outward(text)

    def _answer(self, function: Any, *arguments: Any) -> str:
        status, text = self._ask(function, *arguments)
        if status != 0:
            raise self._refusal(text)
        return text

    def _refusal(self, text: str) -> ValueError:
        return BadReference(text) if self.user_op and "reference" in text else ValueError(text)
