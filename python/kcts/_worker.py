"""The worker process that `kcts` starts for `--impl torch` and `--impl FILE.py`."""

import ctypes
import importlib.machinery
import importlib.util
import json
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

from kcts import _abi
from kcts._call import Call
from kcts._registry import Unsupported, implementations

CHANNEL = 3


def _traceback(error: BaseException) -> str:
    """From the first frame that is not this file's or the import system's."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith((__file__, "<frozen")):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).strip()


def _load(name: str, target: str) -> None:
    if name == "torch":
        from kcts.torch_ops import declare_all

        return declare_all(target)
    # As when Python runs a file, its neighbours can be imported.
    sys.path.insert(0, str(Path(name).resolve().parent))
    sys.argv = [name]
    loader = importlib.machinery.SourceFileLoader("kcts_implementation", name)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(loader.name, loader))
    module.__file__ = name
    sys.modules[loader.name] = module
    loader.exec_module(module)
    if not implementations:
        raise ValueError("it has no function with @kcts.implements")


def _run(pointer: Any) -> int:
    raw = pointer.contents
    try:
        if raw.target.contents.kernels_only:
            raise Unsupported("the emulator runs large cases only for kernels; use --target cpu")
        implementations[raw.op.decode()].run(Call(raw))
        return _abi.OK
    except BaseException as error:  # sys.exit() too is this case's failure
        declined = isinstance(error, Unsupported)
        message = str(error) if declined else _traceback(error)
        raw.explain(pointer, message.encode(errors="backslashreplace"))
        return _abi.UNSUPPORTED if declined else _abi.ERROR


class _Text:
    """Keeps the last string that was handed to C alive."""

    def __call__(self, text: str) -> int:
        self._buffer = ctypes.create_string_buffer(text.encode())
        return ctypes.addressof(self._buffer)


def main(name: str, target: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        _load(name, target)
    except BaseException as error:
        reply = {"input_error": f"cannot load {name} in {sys.executable}: {_traceback(error)}"}
        os.write(CHANNEL, json.dumps(reply).encode() + b"\n")
        return
    text = _Text()

    def reproduce(pointer: Any) -> int | None:
        script = implementations[pointer.contents.op.decode()].script
        return text(script(Call(pointer.contents))) if script else None

    plugin = _abi.Plugin(
        _abi.ABI_VERSION,
        ctypes.sizeof(_abi.Plugin),
        os.fsencode(name),
        _abi.Offers(lambda op: op.decode() in implementations),
        _abi.Run(_run),
        _abi.Constraints(lambda op: text(implementations[op.decode()].constraints)),
        _abi.Reproduce(reproduce),
    )
    sys.exit(_abi.library.kcts_serve(plugin))
