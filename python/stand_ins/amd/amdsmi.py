"""The stand-in for AMD SMI's module, by which vLLM and others look for a GPU without starting HIP.

It has every name that the real one may have, and those not written here are refused when used.
"""

import enum
from typing import Any, NoReturn

from kcts_emu import gpu, hip_device

_HANDLE = object()
_INVALID, _NOT_SUPPORTED, _DRIVER_NOT_LOADED = 1, 2, 34


class AmdSmiException(Exception):
    pass


class AmdSmiLibraryException(AmdSmiException):
    def __init__(self, err_code: int, err_info: str) -> None:
        super().__init__(err_info)
        self.err_code, self.err_info = err_code, err_info

    def get_error_code(self) -> int:
        return self.err_code

    def get_error_info(self, detailed: bool = True) -> str:
        return self.err_info


class AmdSmiInitFlags(enum.IntEnum):
    INIT_AMD_GPUS = 2
    INIT_ALL_PROCESSORS = 0xFFFFFFFF


class AmdSmiMemoryType(enum.IntEnum):
    VRAM = 0
    VIS_VRAM = 1
    GTT = 2


def amdsmi_init(flag: int = AmdSmiInitFlags.INIT_AMD_GPUS) -> None:
    if not gpu.chip().is_amd:
        raise AmdSmiLibraryException(_DRIVER_NOT_LOADED, f"emu:{gpu.chip().name} is not AMD's")


def amdsmi_shut_down() -> None:
    """amdsmi_init has opened nothing."""


def amdsmi_get_processor_handles() -> list[object]:
    return [_HANDLE]


def amdsmi_get_gpu_asic_info(processor_handle: object) -> dict[str, Any]:
    """The chip is an architecture and no product, so it has no product's numbers."""
    device = _device(processor_handle)
    absent = ("subvendor_id", "device_id", "rev_id", "asic_serial", "oam_id", "subsystem_id")
    return {
        "market_name": device.product,
        "vendor_id": "0x1002",
        "vendor_name": "Advanced Micro Devices Inc. [AMD/ATI]",
        "num_compute_units": device.compute_units,
        "target_graphics_version": gpu.chip().name,
        **dict.fromkeys(absent, "N/A"),
    }


def amdsmi_get_gpu_device_uuid(processor_handle: object) -> str:
    _device(processor_handle)
    return "00000000-0000-0000-0000-000000000000"  # as hipDeviceGetUuid gives it


def amdsmi_get_gpu_memory_total(processor_handle: object, mem_type: AmdSmiMemoryType) -> int:
    if mem_type == AmdSmiMemoryType.GTT:
        _refuse("AmdSmiMemoryType.GTT")
    return _device(processor_handle).total_bytes


def amdsmi_get_gpu_memory_usage(processor_handle: object, mem_type: AmdSmiMemoryType) -> int:
    total = amdsmi_get_gpu_memory_total(processor_handle, mem_type)
    return total - _device(processor_handle).free_bytes


def amdsmi_get_gpu_vram_usage(processor_handle: object) -> dict[str, int]:
    """In MiB."""
    return {
        "vram_total": amdsmi_get_gpu_memory_total(processor_handle, AmdSmiMemoryType.VRAM) >> 20,
        "vram_used": amdsmi_get_gpu_memory_usage(processor_handle, AmdSmiMemoryType.VRAM) >> 20,
    }


def amdsmi_get_gpu_cache_info(processor_handle: object) -> dict[str, list[dict[str, Any]]]:
    device = _device(processor_handle)
    level_2 = {
        "cache_properties": ["DATA_CACHE", "SIMD_CACHE"],
        "cache_size": device.l2_bytes >> 10,
        "cache_level": 2,
        "max_num_cu_shared": device.compute_units,
        "num_cache_instance": 1,
    }
    return {"cache": [level_2]}


def _device(handle: object) -> hip_device.Device:
    if handle is not _HANDLE:
        raise AmdSmiLibraryException(_INVALID, f"{handle!r} is not a processor's handle")
    return hip_device.describe()


def _refuse(name: str) -> NoReturn:
    try:
        gpu.not_modelled(name, name)
    except gpu.NotModelled as error:
        raise AmdSmiLibraryException(_NOT_SUPPORTED, str(error)) from None


class _Missing:
    """A function or an enumeration, which a program may import and never use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, *_: object, **__: object) -> NoReturn:
        _refuse(self._name)

    def __getattr__(self, member: str) -> NoReturn:
        if member.isupper():
            _refuse(f"{self._name}.{member}")
        raise AttributeError(member)


def __getattr__(name: str) -> Any:
    if name.startswith("AmdSmi") and name.endswith("Exception"):
        return globals().setdefault(name, type(name, (AmdSmiException,), {}))
    if name.startswith(("amdsmi_", "AmdSmi")):
        return _Missing(name)
    raise AttributeError(f"kcts's stand-in for amdsmi has no attribute {name!r}")
