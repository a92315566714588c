"""Calls the functions of libkcts.so that answer with text."""

from collections.abc import Callable
from typing import Any

BAD_INPUT = 2
NOTHING_TESTED = 3


def ask(function: Any, *arguments: Any) -> tuple[int, str]:
    """The last two arguments, `explain` and `user`, are left out. Gives the status and the text."""
    said: list[str] = []
    explain: Callable[..., None] = function.argtypes[-2](
        lambda _, text: said.append(text.decode(errors="replace"))
    )
    encoded = (one.encode(errors="replace") if isinstance(one, str) else one for one in arguments)
    return function(*encoded, explain, None), "".join(said)


def answer(function: Any, *arguments: Any) -> str:
    """A refusal raises ValueError."""
    status, text = ask(function, *arguments)
    if status != 0:
        raise ValueError(text)
    return text
