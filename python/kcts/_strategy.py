"""An op's cases, for Hypothesis."""

from collections.abc import Callable
from typing import Any

from kcts._case import Case
from kcts._ops import describe
from kcts._own_case import OwnCase, default_device
from kcts._subject import MOST_BYTES, Subject, fields_of, with_fields
from kcts._user_op import UserOp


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
            now = fields_of(text).get(name, "")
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
                text = (subject.select([with_fields(text, **{name: plainer})]) or [text])[0]
        return OwnCase(subject, text, device or default_device(), lambda _: hypothesis.reject())

    return drawn()
