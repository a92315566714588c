"""An op's cases, as items of pytest."""

import contextlib
import functools
import inspect
import os
import re
import shlex
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from kcts import _registry
from kcts._call import Call, Unsupported
from kcts._case import Case, RunnersCase
from kcts._errors import Weak
from kcts._ops import ops
from kcts._own_case import OwnCase, default_device
from kcts._subject import MOST_BYTES, Subject, fields_of, with_fields
from kcts._user_op import UserOp, user_ops

Test = TypeVar("Test", bound=Callable[..., object])

SHRINK_SECONDS = 30


class _Runs:
    """The runs of one test function."""

    def __init__(self, subject: Subject, test: Callable[..., object], device: str | None) -> None:
        self._subject, self._test, self._device = subject, test, device
        self._has_shrunk = False
        self._planned: list[str] = []
        self._in_vain: set[str] = set()
        self._has_tested = False

    def plan(self, tier: str, seed: int, saved: Iterable[str]) -> list[str]:
        if asked := os.environ.get("KCTS_CASE", "").strip():
            return [self._spelt(asked)]
        tier, seed = os.environ.get("KCTS_TIER") or tier, int(os.environ.get("KCTS_SEED") or seed)
        self._planned = list(
            dict.fromkeys([*map(self._spelt, saved), *self._subject.plan(tier, seed)])
        )
        if not self._planned:
            raise ValueError(f"{self._subject.name} has no case that meets the constraints")
        return self._planned

    def _spelt(self, line: str) -> str:
        """One that is wrong stays as it is, so that its own item says why."""
        with contextlib.suppress(ValueError):
            return (self._subject.select([line]) or [line])[0]
        return line

    def run(self, text: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        __tracebackhide__ = True
        import pytest

        op = re.sub(r"^.*\W", "", text.partition(":v")[0])
        if op != self._subject.name and (op in user_ops or op in ops()):
            pytest.skip(f"it is a case of {op}")
        self._subject.select([text])  # refuses a case of another signature
        try:
            reason = self._attempt(text, args, kwargs)
        except AssertionError as failure:
            failure.args = (f"{failure}\n{self._advice(text, args, kwargs)}", *failure.args[1:])
            raise
        except Exception:
            print(self._repeat_line(text))  # it is not shrunk, as it may have left the GPU unusable
            raise
        if text in self._planned[-1:]:
            self._require_a_test(text, args, kwargs)
        if reason:
            pytest.skip(reason)

    def _attempt(self, text: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        """Gives the reason if it is weak or declined."""
        __tracebackhide__ = True
        had_tested, self._has_tested = self._has_tested, True  # a failure counts
        reason = ""
        try:
            case = self._call(text, args, kwargs)
            if not case.is_checked:
                warnings.warn(f"{self._test.__name__} did not call case.check()", stacklevel=1)
        except (Weak, Unsupported) as error:
            reason = str(error) or "it is declined"
        if reason or case.was_empty:
            self._has_tested = had_tested
            self._in_vain.add(text)
        return reason

    def _require_a_test(self, last: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Other processes may have had the other cases, so it tries them until one tells."""
        __tracebackhide__ = True
        item = os.environ.get("PYTEST_CURRENT_TEST", "")
        if last in item and f"[{last}]" not in item:
            return  # it has other parameters, with which it may well test something
        for text in self._planned:
            if not self._has_tested and text not in self._in_vain:
                with contextlib.suppress(Exception):  # that is for its own item to report
                    self._attempt(text, args, kwargs)
        if not self._has_tested:
            raise Weak("weak: every case was weak, empty or declined, so nothing was tested")

    def _call(self, text: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Case:
        __tracebackhide__ = True
        device, fields = self._device or default_device(), fields_of(text)
        if fields.get("warm") == "true":
            earlier = with_fields(text, warm="false", seed=int(fields.get("seed", 0)) ^ 2)
            for other in self._subject.select([earlier]):
                try:
                    self._test(*args, **kwargs | {"case": OwnCase(self._subject, other, device)})
                except Weak:
                    continue
        case = OwnCase(self._subject, text, device)
        self._test(*args, **kwargs | {"case": case})
        return case

    def _advice(self, text: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        """Only the first failure is shrunk, since the others mostly have the same cause."""
        deadline = time.monotonic() + SHRINK_SECONDS
        shown: dict[str, str] = {}
        interruptions: list[KeyboardInterrupt] = []

        def still_fails(candidate: str) -> int:
            try:
                if self._subject.select([candidate]):
                    self._call(candidate, args, kwargs)
            except KeyboardInterrupt as interruption:
                interruptions.append(interruption)
            except BaseException as error:  # pytest.skip() raises no Exception
                if isinstance(error, AssertionError) and not isinstance(error, Weak):
                    shown[candidate] = str(error)
                    return 1
            return -1 if interruptions or time.monotonic() > deadline else 0

        smallest = text
        if not self._has_shrunk and not os.environ.get("KCTS_CASE"):
            self._has_shrunk = True
            smallest = self._subject.shrink(text, still_fails)
        if interruptions:
            raise interruptions[0]
        shrunk = f"It shrinks to this:\n{shown[smallest]}\n" if smallest in shown else ""
        return shrunk + self._repeat_line(smallest)

    def _repeat_line(self, text: str) -> str:
        # The item's own path starts at pytest's root, which may not be the current folder.
        path, _, names = os.environ.get("PYTEST_CURRENT_TEST", "").partition("::")
        if not os.path.exists(path):
            path = os.path.relpath(inspect.getfile(inspect.unwrap(self._test)))
        name = re.split(r"[ \[]", names)[0]
        node = shlex.quote(f"{path}::{name or self._test.__name__}")
        return f"Repeat it with:\n  KCTS_CASE={shlex.quote(text)} pytest {node}"


def _serve(subject: Subject, test: Callable[..., object]) -> None:
    """Under `kcts run`, a test that takes nothing but the case is the op's implementation."""

    @functools.wraps(test)
    def run(call: Call) -> None:
        if subject.constraints and not subject.select([call.case_text]):
            raise Unsupported("it is outside the test's constraints")
        if not is_plain:
            raise Unsupported(f"{test.__name__} takes more than `case`, so only pytest can run it")
        try:
            test(case=RunnersCase(subject, call))
        except BaseException as error:
            if (pytest := sys.modules.get("pytest")) and isinstance(error, pytest.skip.Exception):
                raise Unsupported(str(error)) from None
            raise

    is_plain = list(inspect.signature(test).parameters) == ["case"]
    implementation = _registry.Implementation(run, subject.constraints)
    if is_plain:
        _registry.tests.setdefault(subject.name, []).append(implementation)
    else:
        _registry.declining[subject.name] = implementation


def cases(
    op: str | UserOp,
    constraints: str = "",
    *,
    tier: str = "gate",
    seed: int = 0,
    saved: Iterable[str] = (),
    device: str | None = None,
    max_bytes: int = MOST_BYTES,
) -> Callable[[Test], Test]:
    """Makes a pytest item of the test for each of an op's cases, which it is given as `case`.

    `constraints` leave out what the kernel does not take, and `saved` cases run first. The tensors
    are on `device`, which is "cuda" if there is one.
    """

    def decorate(test: Test) -> Test:
        if "case" not in inspect.signature(test).parameters:
            raise TypeError(f"{test.__name__} needs a parameter called `case`")
        if _registry.is_worker:
            _serve(Subject(op, constraints, 2**62, is_listed=True), test)
            return test
        import pytest

        runs = _Runs(Subject(op, constraints, max_bytes), test, device)
        texts = runs.plan(tier, seed, [saved] if isinstance(saved, str) else saved)

        @functools.wraps(test)
        def run(*args: Any, case: str, **kwargs: Any) -> None:
            __tracebackhide__ = True
            runs.run(case, args, kwargs)

        return cast(Test, pytest.mark.parametrize("case", texts, ids=texts)(run))

    return decorate
