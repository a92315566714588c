"""Chooses the chip that the stand-in runtimes in this process act as."""

import ctypes
import functools
import os
from pathlib import Path
from unittest import mock

# Not from harness.py, which needs a build: a machine that only records results has none.
BUILD = Path(os.environ.get("KCTS_BUILD", Path(__file__).resolve().parents[1] / "build"))

current = None


@functools.cache
def emulator():
    return ctypes.CDLL(str(BUILD / "libkcts_emulator.so"))


def begin(target, **settings):
    """Starts afresh, and keeps memory and modules. `settings` are those of `kcts exec`."""
    global current
    variables = {f"KCTS_EXEC_{key.upper()}": str(value) for key, value in settings.items()}
    with mock.patch.dict(os.environ, variables, KCTS_EXEC_TARGET=target):
        emulator().kcts_emu_begin_session.restype = ctypes.c_bool
        assert emulator().kcts_emu_begin_session(), target
    current = target


def use(target):
    if target != current:
        begin(target)
