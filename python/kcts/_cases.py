"""An op's cases, for pytest and for Hypothesis."""

import functools
import inspect
import os
import shlex
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from kcts import _registry
from kcts._call import Call, Unsupported
from kcts._case import Case, OwnCase, RunnersCase
from kcts._errors import Weak
from kcts._ops import describe
from kcts._subject import Subject
from kcts._user_op import UserOp

Test = TypeVar("Test", bound=Callable[..., object])

MOST_BYTES = 1 << 26
SHRINK_SECONDS = 30


def _default_device() -> str:
    import torch

    return os.environ.get("KCTS_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")


def _fields_of(text: str) -> dict[str, str]:
    return dict(field.split("=") for field in text.rpartition(":")[2].split(",") if field)


def _with(text: str, **changes: Any) -> str:
    fields = _fields_of(text) | changes
    return (
        f"{text.rpartition(':')[0]}:{','.join(f'{name}={value}' for name, value in fields.items())}"
    )


class _Runs:
    """The runs of one test function."""

    def __init__(self, subject: Subject, test: Callable[..., object], device: str | None) -> None:
        self._subject, self._test, self._device = subject, test, device
        self._has_shrunk = False
        self._left: set[str] = set()  # of the cases, those that have not been skipped

    def plan(self, tier: str, seed: int, saved: Iterable[str]) -> list[str]:
        subject = self._subject
        asked = os.environ.get("KCTS_CASE", "").strip()
        if asked:
            return self._saved([asked]) if f"{subject.name}:v" in asked else []
        tier, seed = os.environ.get("KCTS_TIER") or tier, int(os.environ.get("KCTS_SEED") or seed)
        cases = list(dict.fromkeys(self._saved(saved) + subject.plan(tier, seed)))
        if not cases:
            raise ValueError(f"{subject.name} has no case that meets the constraints")
        self._left = set(cases)
        return cases

    def _saved(self, lines: Iterable[str]) -> list[str]:
        """One that is not offered stays, so that its test says what is wrong with it."""
        return [(self._subject.select([line]) or [line])[0] for line in lines]

    def run(self, text: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        __tracebackhide__ = True
        import pytest

        try:
            case = self._call(text, args, kwargs)
        except (Weak, Unsupported) as reason:
            was_last = self._left == {text}
            self._left.discard(text)
            if was_last:
                raise Weak(
                    f"weak: every case was weak or declined, so nothing was tested\n{reason}"
                ) from None
            pytest.skip(str(reason))
        except AssertionError as failure:
            failure.args = (f"{failure}\n{self._advice(text, args, kwargs)}", *failure.args[1:])
            raise
        if not case.is_checked:
            warnings.warn(f"{self._test.__name__} did not call case.check()", stacklevel=1)

    def _call(self, text: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Case:
        __tracebackhide__ = True
        device, fields = self._device or _default_device(), _fields_of(text)
        if fields.get("warm") == "true":
            earlier = _with(text, warm="false", seed=int(fields.get("seed", 0)) ^ 2)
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
        path = os.path.relpath(inspect.getfile(inspect.unwrap(self._test)))
        node = shlex.quote("::".join([path, *self._test.__qualname__.split(".")]))
        shrunk = f"It shrinks to this:\n{shown[smallest]}\n" if smallest in shown else ""
        return f"{shrunk}Repeat it with:\n  KCTS_CASE={shlex.quote(smallest)} pytest {node}"


def _serve(subject: Subject, test: Callable[..., object]) -> None:
    """Under `kcts run`, a test that takes nothing but the case is the op's implementation."""

    @functools.wraps(test)
    def run(call: Call) -> None:
        if subject.constraints and not subject.select([call.case_text]):
            raise Unsupported("it is outside the test's constraints")
        test(case=RunnersCase(subject, call))

    if list(inspect.signature(test).parameters) == ["case"]:
        _registry.tests.setdefault(subject.name, []).append(
            _registry.Implementation(run, subject.constraints)
        )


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


def strategy(
    op: str | UserOp,
    constraints: str = "",
    *,
    device: str | None = None,
    max_bytes: int = MOST_BYTES,
) -> Any:
    """A Hypothesis strategy for an op's cases. One that proves weak is rejected."""
    import hypothesis
    from hypothesis import strategies

    subject = Subject(op, constraints, max_bytes)
    fields = describe(subject.key)["fields"]

    # The suite's own draw favours edges. A low number makes one of its fields plainer.
    @strategies.composite  # type: ignore[untyped-decorator]
    def drawn(draw: Callable[[Any], int]) -> Case:
        text = subject.draw(draw(strategies.integers(0, 2**32)))
        for field in fields:
            name, step = field["name"], field["multiple"]
            now = _fields_of(text).get(name, "")
            if field["size"]:
                cap = draw(strategies.integers(0, 2**20)) * step
                entries = (entry.partition("x") for entry in now.split("/"))
                plainer = "/".join(
                    f"{min(int(size), max(cap, field['least']))}{x}{count}"
                    for size, x, count in entries
                )
            else:
                plainer = now if draw(strategies.integers(0, 15)) else field["default"]
            if now and plainer not in (now, None):
                text = (subject.select([_with(text, **{name: plainer})]) or [text])[0]
        return OwnCase(subject, text, device or _default_device(), lambda _: hypothesis.reject())

    return drawn()
