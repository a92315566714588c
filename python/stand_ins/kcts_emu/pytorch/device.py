"""Makes torch.cuda describe the target, as ROCm's build would for an AMD one."""

import ctypes
import os
from typing import Any

import torch

from kcts_emu import gpu
from kcts_emu.pytorch.host_memory import driver

# The release that HIP's stand-in acts as.
_HIP_VERSION, _ROCM_VERSION = "7.1.25424", "7.1.0"
_MULTIPROCESSOR_COUNT = 16  # the driver's number for that attribute


def _multiprocessors(_: Any) -> int:
    """PyTorch would ask only once, and a large case has more."""
    count = ctypes.c_int()
    driver().cuDeviceGetAttribute(ctypes.byref(count), _MULTIPROCESSOR_COUNT, 0)
    return count.value


def renew_properties() -> None:
    """ATen keeps what it was first told, and extensions size their grids by that."""
    aten = ctypes.CDLL(os.path.join(os.path.dirname(torch.__file__), "lib/libtorch_cuda.so"))
    kept = aten["_ZN2at4cuda26getCurrentDevicePropertiesEv"]
    kept.restype = ctypes.c_void_p
    aten.cudaGetDeviceProperties(ctypes.c_void_p(kept()), 0)


def _act_as_rocm(name: str) -> None:
    gpu.let_cuda_serve_amd()
    torch.version.cuda, torch.version.hip, torch.version.rocm = None, _HIP_VERSION, _ROCM_VERSION
    properties = torch._C._CudaDeviceProperties
    major, minor = gpu.chip().amd_capability()
    full_name = f"{name}:sramecc+:xnack-" if major == 9 else name
    properties.major = property(lambda _: major)
    properties.minor = property(lambda _: minor)
    properties.gcnArchName = property(lambda _: full_name)
    properties.__repr__ = lambda self: (
        f"_CudaDeviceProperties(name='{self.name}', {major=}, {minor=}, gcnArchName='{full_name}', "
        f"total_memory={self.total_memory >> 20}MB, "
        f"multi_processor_count={self.multi_processor_count})"
    )
    torch.backends.cuda.enable_cudnn_sdp(False)


def install() -> None:
    chip = gpu.chip()
    # A negative count sends PyTorch to the runtime, which alone knows of every target.
    torch.cuda._device_count_nvml = torch.cuda._device_count_amdsmi = lambda: -1
    torch._C._cuda_getArchFlags = lambda: chip.name
    torch._C._CudaDeviceProperties.multi_processor_count = property(_multiprocessors)
    torch._C._set_cudnn_enabled(False)
    torch._C._jit_override_can_fuse_on_gpu(False)  # TorchScript would compile to machine code
    if chip.is_amd:
        _act_as_rocm(chip.name)
