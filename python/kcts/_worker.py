"""The worker process that `kcts` starts for `--impl torch` and `--impl FILE.py`."""

import ctypes
import importlib.machinery
import importlib.util
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from kcts import _abi, _registry
from kcts._call import Call, Unsupported
from kcts._emulated import follow_the_case, large_case
from kcts._loaded_code import LoadedCode, libraries
from kcts._registry import implementations

CHANNEL = 3
LARGE_SPAN = 2**26
LONGEST_PART = 3000
FIRST_FOLDER = os.getcwd()


def _traceback(error: BaseException) -> str:
    """From the first frame that is not this file's or the import system's."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(
        (__file__, _registry.__file__, "<frozen")
    ):
        frames = frames.tb_next
    # Each part is cut by itself, so that a huge message cannot crowd out the exception's type.
    text = "".join(
        part if len(part) <= LONGEST_PART else f"{part[:LONGEST_PART]} [the rest is left out]\n"
        for part in traceback.format_exception(type(error), error, frames)
    )
    return text.replace(f'File "{FIRST_FOLDER}/', 'File "').strip()


def _load(name: str, target: str) -> None:
    if name == "torch":
        from kcts.torch_ops import declare_all

        return declare_all(target)
    # As when Python runs a file, its neighbours can be imported, and no cached bytecode is used.
    path = Path(name).absolute()
    sys.path.insert(0, str(path.resolve().parent))
    sys.argv = [name]
    loader = importlib.machinery.SourceFileLoader("kcts_implementation", str(path))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(loader.name, loader))
    module.__file__ = loader.path
    sys.modules[loader.name] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    _registry.settle()


def _prefer_pytorchs_hip() -> None:
    """PyTorch brings its own HIP runtime, which finds no GPU once another is open."""
    if any(path.name.startswith("libamdhip64") for path in libraries()):
        return
    if importlib.util.find_spec("torch"):
        with suppress(Exception):  # it is raised again if the implementation needs PyTorch
            importlib.import_module("torch")


def _send(message_type: str, **members: Any) -> None:
    """The types are those of runners/engine/worker/messages.hpp."""
    text = json.dumps({"type": message_type, **members}, ensure_ascii=False) + "\n"
    with open(CHANNEL, "wb", closefd=False) as channel:
        channel.write(text.encode(errors="replace"))


def _share_threads_with_pytorch() -> None:
    """The wheel has its own OpenMP runtime, so PyTorch's would take every core in every worker."""
    torch, threads = sys.modules.get("torch"), _abi.library.omp_get_max_threads()
    if torch and torch.get_num_threads() != threads:
        torch.set_num_threads(threads)


@contextmanager
def _declining_without_room(call: Call) -> Iterator[None]:
    """A large case may fill the GPU, where most libraries allocate results of their own."""
    try:
        yield
    except RuntimeError as error:
        # PyTorch has one type for it with its caching allocator, and a general one without.
        if "out of memory" not in str(error) or call._largest_span() < LARGE_SPAN:
            raise
        raise Unsupported("the GPU has no room for the implementation's own tensors") from error


def _run(pointer: Any) -> int:
    raw = pointer.contents
    try:
        _share_threads_with_pytorch()
        if raw.target.contents.kind == b"emu":
            follow_the_case()
        call = Call(raw)
        with (
            large_case(Unsupported) if raw.target.contents.kernels_only else nullcontext(),
            _declining_without_room(call),
        ):
            implementations[call.op].run(call)
        return _abi.KCTS_OK
    except BaseException as error:  # sys.exit() too is this case's failure
        declined = isinstance(error, Unsupported)
        message = str(error) if declined else _traceback(error)
        raw.explain(pointer, message.replace("\0", "\\0").encode(errors="backslashreplace"))
        return _abi.KCTS_UNSUPPORTED if declined else _abi.KCTS_ERROR


class _Text:
    """Keeps the last string that was handed to C alive."""

    def __call__(self, text: str) -> int:
        self._buffer = ctypes.create_string_buffer(text.encode())
        return ctypes.addressof(self._buffer)


def main(name: str, target: str, describe_code: str = "") -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.set_inheritable(CHANNEL, False)
    _registry.is_worker = True
    code = LoadedCode()
    try:
        _load(name, target)
    except BaseException as error:
        _send("refused", reason=f"cannot load {name} in {sys.executable}: {_traceback(error)}")
        return
    if describe_code:
        _send("loaded_code", **code.describe())
    if target.startswith("hip:"):
        _prefer_pytorchs_hip()
    text = _Text()

    def reproduce(pointer: Any) -> int | None:
        script = implementations[pointer.contents.op.decode()].script
        is_sampled = pointer.contents.target.contents.kernels_only
        return text(script(Call(pointer.contents))) if script and not is_sampled else None

    plugin = _abi.kcts_plugin(
        _abi.ABI_VERSION,
        ctypes.sizeof(_abi.kcts_plugin),
        os.fsencode(name),
        _abi.kcts_plugin_offers(lambda op: op.decode() in implementations),
        _abi.kcts_plugin_run(_run),
        _abi.kcts_plugin_constraints(lambda op: text(implementations[op.decode()].constraints)),
        _abi.kcts_plugin_reproduce(reproduce),
    )
    sys.exit(_abi.library.kcts_serve(plugin))
