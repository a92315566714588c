"""Lets PyTorch's stock CUDA wheel use the emulated GPU as its "cuda" device."""

import os
import sys

import torch

from kcts_emu import gpu

OLDEST, NEWEST = (2, 11), (2, 16)

is_installed = False


def install() -> None:
    global is_installed
    if obstacle := _obstacle():
        if "KCTS_EXEC_JOURNAL" in os.environ:  # kcts's own workers may want only the CPU
            print(f'kcts: PyTorch has no "cuda" device, as {obstacle}.', file=sys.stderr)
        return
    if not OLDEST <= tuple(map(int, torch.__version__.split(".")[:2])) <= NEWEST:
        releases = " to ".join(".".join(map(str, release)) for release in (OLDEST, NEWEST))
        print(f"kcts: PyTorch {torch.__version__} may not work; {releases} do.", file=sys.stderr)

    from kcts_emu.pytorch import allocator, device, graphs, inductor, operators

    allocator.install()
    device.install()
    graphs.install()
    inductor.install()
    operators.install()
    is_installed = True


def _obstacle() -> str:
    if torch.version.cuda is None:
        build = "for ROCm" if torch.version.hip else "without CUDA"
        return f"{torch.__version__} is built {build}. Every target needs PyPI's CUDA wheel"
    runtime = f"libcudart.so.{torch.version.cuda.split('.')[0]}"
    if not os.path.exists(os.path.join(gpu.STAND_INS, runtime)):
        return f"this kcts has no stand-in for {runtime}. Build it where CUDA's toolkit is"
    return ""
