"""The emulator runs a kernel's PTX. Its cubin says how many registers a real chip would use."""

import functools
import itertools
import re
import subprocess
import tempfile
from typing import Any

import triton
from triton.compiler import CompiledKernel

from kcts_emu import gpu

# A multiprocessor has four register files, and gives a thread its registers by eights.
REGISTER_FILES, REGISTERS_A_LANE, GRANULE, WARP = 4, 512, 8, 32

_ptx_of_cubin: dict[bytes, str] = {}


def remember_ptx() -> None:
    """Triton gives its driver nothing but the cubin."""
    load = CompiledKernel._init_handles

    @functools.wraps(load)
    def remember_and_load(kernel: Any) -> None:
        if kernel.module is None and "ptx" in kernel.asm:
            _ptx_of_cubin[kernel.kernel] = kernel.asm["ptx"]
        load(kernel)

    CompiledKernel._init_handles = remember_and_load


def _with_callers(ptx: str) -> str:
    """Triton 3.7 says only in a comment where a line was inlined. This says it in directives."""
    files = re.findall(r'\.file\s+(\d+) "(?:.*/)?(.*)"', ptx)
    numbers = {name: number for number, name in reversed(files)}

    def directives(match: re.Match[str]) -> str:
        callers = re.findall(r"@\[ (.*?):(\d+):(\d+)", match[2])
        places = [f"{numbers[name]} {line} {at}" for name, line, at in callers if name in numbers]
        places = [*reversed(places), match[1]]
        inlined = (f"{inner}, inlined_at {outer}" for outer, inner in itertools.pairwise(places))
        return " ".join(f".loc {each}" for each in (places[0], *inlined))

    return re.sub(r"\.loc\s+(\d+ \d+ \d+) +//(.*@\[.*)", directives, ptx)


def _registers_and_spills(name: str, cubin: bytes) -> tuple[int, int]:
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", file.name]
        report = subprocess.check_output(command, text=True)
    line = report.partition(f"Function {name}:\n")[2].partition("\n")[0]
    usage = {key: int(count) for key, count in re.findall(r"(\w+):(\d+)", line)}
    return usage["REG"], (usage["STACK"] + usage["LOCAL"]) // 4


class LoadingPtx:
    """Triton's `CudaUtils`, which is a singleton and so is not subclassed."""

    def __init__(self, utils: Any) -> None:
        self._utils = utils

    def __getattr__(self, name: str) -> Any:
        return getattr(self._utils, name)

    def load_binary(self, name: str, cubin: bytes, shared: int, device: int) -> tuple[int, ...]:
        if cubin not in _ptx_of_cubin:
            gpu.not_modelled(
                name, "a cubin without its PTX, such as TRITON_STORE_BINARY_ONLY leaves"
            )
        module, function, _, _, most_threads = self._utils.load_binary(
            name, _with_callers(_ptx_of_cubin[cubin]), shared, device
        )
        registers, spills = _registers_and_spills(name, cubin)
        warps = REGISTER_FILES * (REGISTERS_A_LANE // (registers + -registers % GRANULE))
        return module, function, registers, spills, min(most_threads, warps * WARP)
