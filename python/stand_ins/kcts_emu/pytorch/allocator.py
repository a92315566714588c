"""Gives each tensor an allocation of its own, since a cache of blocks would hide overruns."""

import os
from typing import Any

import torch

from kcts_emu import gpu

_BYTE_COUNTS = ("allocated_bytes", "reserved_bytes", "active_bytes", "requested_bytes")


def _take_statistics_from_emulator(reader: str, resetter: str) -> None:
    """PyTorch counts only what its cache holds."""
    read = getattr(torch._C, reader)

    def statistics(device: int) -> Any:
        counts = read(device)
        for name in _BYTE_COUNTS:
            counts[name]["all"].update(current=gpu.used_bytes(), peak=gpu.most_used_bytes())
        return counts

    def reset(device: int) -> None:
        gpu.most_used_bytes(resets=True)

    setattr(torch._C, reader, statistics)
    setattr(torch._C, resetter, reset)


def install() -> None:
    os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"  # read at the first allocation
    _take_statistics_from_emulator("_cuda_memoryStats", "_cuda_resetPeakMemoryStats")
    _take_statistics_from_emulator("_accelerator_getDeviceStats", "_accelerator_resetPeakStats")
