"""The emulated GPU. emulator/runtimes/host/framework.cpp has the other side."""

import ctypes
import functools
import os
from ctypes import c_bool, c_char_p, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple, NoReturn

# Links are not followed, as in a build's folder this package is one.
STAND_INS = os.path.abspath(os.path.join(__file__, "../../.."))

_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "chip_name": (c_char_p,),
    "chip_vendor": (c_char_p,),
    "chip_wave": (c_int64,),
    "seed": (c_uint64,),
    "block_at_launches": (None,),
    "let_cuda_serve_amd": (None,),
    "keep_allocations": (None, c_bool),
    "used_bytes": (c_size_t,),
    "most_used_bytes": (c_size_t, c_bool),
    "launch_fault": (c_char_p,),
    "prepare_for_host": (c_bool, c_char_p, c_void_p, c_size_t, c_bool),
    "note_host_operator": (None, c_char_p),
    "lack": (None, c_char_p, c_char_p),
    "recover": (None,),
}


class NotModelled(RuntimeError):
    """The program needs something that the emulator lacks, which says nothing against it."""


class Chip(NamedTuple):
    name: str
    is_amd: bool
    wave: int

    def amd_capability(self) -> tuple[int, int]:
        """Such as (9, 4) for gfx942."""
        return int(self.name[3:-2]), int(self.name[-2], 16)


def bind(functions: dict[str, tuple[Any, ...]]) -> ctypes.CDLL:
    """The emulator's library. Each of `functions` has its result's type, and its arguments'."""
    # Every build has this stand-in, and it brings the emulator's library.
    library = ctypes.CDLL(os.path.join(STAND_INS, "libamdhip64.so.7"))
    for name, (result, *arguments) in functions.items():
        function = getattr(library, f"kcts_emu_{name}")
        function.restype, function.argtypes = result, arguments
    return library


@functools.cache
def emulator() -> ctypes.CDLL:
    return bind(_FUNCTIONS)


def chip() -> Chip:
    library = emulator()
    name = library.kcts_emu_chip_name().decode()
    if not name:
        raise RuntimeError("there is no emulated GPU, as KCTS_EXEC_TARGET does not name one")
    return Chip(name, library.kcts_emu_chip_vendor() == b"amd", library.kcts_emu_chip_wave())


def seed() -> int:
    return int(emulator().kcts_emu_seed())


def block_at_launches() -> None:
    """From now on, a kernel's fault is the error of its launch, and does not stick."""
    emulator().kcts_emu_block_at_launches()


def let_cuda_serve_amd() -> None:
    """From now on, CUDA's runtime gives an AMD chip's memory, streams and events."""
    emulator().kcts_emu_let_cuda_serve_amd()


def keep_allocations(keeps: bool) -> None:
    """Device memory that is allocated while this is on stays valid after it is freed."""
    emulator().kcts_emu_keep_allocations(keeps)


def used_bytes() -> int:
    return int(emulator().kcts_emu_used_bytes())


def most_used_bytes(resets: bool = False) -> int:
    """Since the last reset."""
    return int(emulator().kcts_emu_most_used_bytes(resets))


def launch_fault() -> str:
    """Such as "out-of-bounds: ...", if the latest launch failed."""
    return str(emulator().kcts_emu_launch_fault().decode(errors="replace"))


def prepare_for_host(operator: str, address: int, size: int, writing: bool) -> None:
    """Device memory gets its contents when first used, so the host must ask before it looks."""
    if not emulator().kcts_emu_prepare_for_host(operator.encode(), address, size, writing):
        raise RuntimeError(f"{operator} may not use these {size} bytes; see kcts's finding")


def note_host_operator(name: str) -> None:
    emulator().kcts_emu_note_host_operator(name.encode())


def not_modelled(subject: str, what: str) -> NoReturn:
    """`subject` is the function that was called."""
    emulator().kcts_emu_lack(subject.encode(), what.encode(errors="replace"))
    raise NotModelled(f"the emulator does not model {what}")


def recover() -> None:
    """Ends a fault that stuck, and lets each kernel's findings be reported again."""
    emulator().kcts_emu_recover()
