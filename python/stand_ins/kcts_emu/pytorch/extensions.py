"""Makes torch.utils.cpp_extension build what the emulator can run."""

import re
from collections.abc import Sequence
from typing import NoReturn

import torch
from torch.utils import cpp_extension

from kcts_emu import gpu


def _flags_for_ptx(flags: Sequence[str]) -> list[str]:
    """PTX stands in only for machine code that the chip could run, so a wrong list still shows."""
    major, minor = torch.cuda.get_device_capability()
    text = " ".join(flags).replace("arch=native", f"compute_{major}{minor}")
    return [
        f"-gencode=arch=compute_{number}{suffix},code=compute_{number}{suffix}"
        for number, suffix in sorted(set(re.findall(r"compute_(\d+)([af]?)", text)))
        if 0 <= int(number) - 10 * major <= minor
    ]


def _refuse_toolkit(*_: str) -> NoReturn:
    gpu.not_modelled(
        "torch.utils.cpp_extension",
        "extensions with kernels on an AMD chip, since they need ROCm's own build of PyTorch",
    )


def install() -> None:
    if gpu.chip().is_amd:
        cpp_extension._join_cuda_home = cpp_extension._join_rocm_home = _refuse_toolkit
        return
    own_flags = cpp_extension._get_cuda_arch_flags

    def arch_flags(cflags: list[str] | None = None) -> list[str]:
        flags: list[str] = own_flags(cflags)
        given = [*flags, *(cflags or [])]
        more = _flags_for_ptx(given)
        if not {"-G", "--device-debug"} & set(given):
            more += ["-lineinfo", "-Xcompiler=-g1"]  # for lines in kernels, and those of launches
        return flags + [flag for flag in more if flag not in given]

    cpp_extension._get_cuda_arch_flags = arch_flags
