"""A compiled kernel holds the paths of its sources, which findings show."""

import hashlib
import os
from typing import Any

from triton.runtime.jit import JITCallable


def key_by_path() -> None:
    """Triton's key has a function's text and line, so a moved file would keep its old path."""
    of_text = JITCallable.cache_key.fget

    def of_text_and_path(function: Any) -> str:
        key = of_text(function) + function.fn.__code__.co_filename
        return hashlib.sha256(os.fsencode(key)).hexdigest()

    JITCallable.cache_key = property(of_text_and_path)
