"""The AMD chip as HIP's stand-in describes it, for the stand-ins for ROCm's tools."""

import ctypes
from typing import NamedTuple

from kcts_emu import gpu

# Of hipDeviceAttribute_t
CLOCK_RATE, L2_BYTES, BLOCK_THREADS, MULTIPROCESSORS = 5, 19, 56, 63


class Device(NamedTuple):
    product: str
    compute_units: int
    megahertz: int
    block_threads: int
    l2_bytes: int
    total_bytes: int
    free_bytes: int


def describe() -> Device:
    hip = gpu.emulator()

    def call(function: str, *arguments: object) -> None:
        if status := getattr(hip, function)(*arguments):
            raise RuntimeError(f"{function} failed with error {status} on emu:{gpu.chip().name}")

    def attribute(number: int) -> int:
        value = ctypes.c_int()
        call("hipDeviceGetAttribute", ctypes.byref(value), number, 0)
        return value.value

    name = ctypes.create_string_buffer(256)
    call("hipDeviceGetName", name, len(name), 0)
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    call("hipMemGetInfo", ctypes.byref(free), ctypes.byref(total))
    return Device(
        product=name.value.decode(),
        compute_units=attribute(MULTIPROCESSORS),
        megahertz=attribute(CLOCK_RATE) // 1000,
        block_threads=attribute(BLOCK_THREADS),
        l2_bytes=attribute(L2_BYTES),
        total_bytes=total.value,
        free_bytes=free.value,
    )
