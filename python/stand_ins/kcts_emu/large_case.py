"""The large case that `kcts run` is in, whose tensors exist only where a kernel touches them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

MOST_TENSOR_BYTES = 1 << 25  # that the host works on as a whole
MOST_BYTES = 1 << 30  # for all of a call's operators


class LargeCase:
    def __init__(self) -> None:
        # It holds even if the program catches the exception.
        self.refusal = ""
        self._bytes = 0

    def refuse(self, operator: str, why: str) -> NoReturn:
        self.refusal = self.refusal or (
            f"{operator} runs on the host, which cannot take part in this sampled case: {why}"
        )
        raise RuntimeError(self.refusal)

    def spend(self, operator: str, size: int) -> None:
        self._bytes += size
        if self._bytes > MOST_BYTES:
            self.refuse(operator, f"with those before it, it uses over {MOST_BYTES} bytes")


current: LargeCase | None = None


@contextmanager
def entered() -> Iterator[LargeCase]:
    global current
    current = LargeCase()
    try:
        yield current
    finally:
        current = None
