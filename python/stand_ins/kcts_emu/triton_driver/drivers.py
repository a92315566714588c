"""Triton's own drivers, whose launch code calls the stand-ins as it would call a vendor's runtime.

Each builds its C code when it is first needed. That code names the runtime only by its soname, so
Triton's cache holds nothing that would harm a later run on a real GPU.
"""

import ctypes
import dataclasses
import functools
import os
import sys
from typing import Any

import triton
from triton.backends import backends
from triton.backends.amd import driver as amd
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import driver as nvidia

from kcts_emu import gpu
from kcts_emu.triton_driver import cubins

CUDA_LIBRARY, HIP_LIBRARY = "libcuda.so.1", "libamdhip64.so.7"
CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR


@functools.cache
def _load_stand_in(name: str) -> ctypes.CDLL:
    """The loader then gives this library to all that ask for its name."""
    path = os.path.join(gpu.STAND_INS, name)
    if not os.path.exists(path):
        gpu.not_modelled("triton", f"{name} in this kcts, which was built without CUDA's toolkit")
    return ctypes.CDLL(path)


@functools.cache
def _capability() -> tuple[int, int]:
    major, minor = ctypes.c_int(), ctypes.c_int()
    for value, attribute in zip((major, minor), CAPABILITY_ATTRIBUTES, strict=True):
        _load_stand_in(CUDA_LIBRARY).cuDeviceGetAttribute(ctypes.byref(value), attribute, 0)
    return major.value, minor.value


class _NamingFaults:
    """A launcher whose error gives the finding, where a runtime's has only a few fixed words."""

    def __init__(self, *arguments: Any) -> None:
        _ = triton.runtime.driver.active.utils  # Triton 3.6's launchers need its types at once
        super().__init__(*arguments)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True  # pytest then shows the line that launched
        try:
            return super().__call__(*arguments, **keywords)  # type: ignore[misc]
        except (RuntimeError, SystemError) as caught:
            # AMD's launcher calls its exit hook with the error pending, and Python wraps it.
            error: BaseException = caught
            while isinstance(error, SystemError) and error.__cause__:
                error = error.__cause__
            fault = gpu.launch_fault()
            if not fault or not str(error).startswith("Triton Error"):
                raise
            kind = gpu.NotModelled if fault.startswith("not-modelled") else RuntimeError
            raise kind(f"{error}\nkcts: {fault}") from None


class CudaLauncher(_NamingFaults, nvidia.CudaLauncher):  # type: ignore[misc]
    pass


class HIPLauncher(_NamingFaults, amd.HIPLauncher):  # type: ignore[misc]
    pass


class _OneDevice:
    """What Triton's drivers ask of PyTorch, which the program may import later or never."""

    def __init__(self) -> None:
        pass

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: Any) -> None:
        if getattr(device, "index", device) not in (0, None):
            raise RuntimeError(f"there is one emulated GPU, so no device {device}")

    def get_current_stream(self, device: int = 0) -> int:
        cuda = sys.modules.get("torch.cuda")
        if cuda is None or not cuda.is_initialized():
            return 0
        return int(cuda.current_stream(device).cuda_stream)

    def get_empty_cache_for_benchmark(self) -> Any:
        import torch

        return torch.empty(1, dtype=torch.int, device="cuda")  # there is no L2 cache to flush


class CudaDriver(_OneDevice, nvidia.CudaDriver):  # type: ignore[misc]
    launcher_cls = CudaLauncher

    @staticmethod
    def is_active() -> bool:
        return not gpu.chip().is_amd

    def get_device_capability(self, device: Any = None) -> tuple[int, int]:
        return _capability()

    @functools.cached_property
    def utils(self) -> Any:
        _load_stand_in(CUDA_LIBRARY)
        return cubins.LoadingPtx(nvidia.CudaUtils())


class HIPDriver(_OneDevice, amd.HIPDriver):  # type: ignore[misc]
    launcher_cls = HIPLauncher

    @staticmethod
    def is_active() -> bool:
        return gpu.chip().is_amd

    def get_device_capability(self, device: Any = None) -> tuple[int, int]:
        return gpu.chip().amd_capability()

    def get_current_target(self) -> Any:
        chip = gpu.chip()
        name = triton.knobs.runtime.override_arch or chip.name
        return GPUTarget("hip", name.split(":")[0], chip.wave)

    @functools.cached_property
    def utils(self) -> Any:
        _load_stand_in(HIP_LIBRARY)
        return amd.HIPUtils()


def register() -> None:
    """Triton, PyTorch and libraries all ask each back end's driver whether it is active."""
    for name, driver in (("nvidia", CudaDriver), ("amd", HIPDriver)):
        backends[name] = dataclasses.replace(backends[name], driver=driver)
    # Triton's knobs for these would reach the environment, and a program may reset them.
    nvidia.libcuda_dirs = lambda: [gpu.STAND_INS]
    amd._get_path_to_hip_runtime_dylib = lambda: HIP_LIBRARY
    cubins.remember_ptx()
