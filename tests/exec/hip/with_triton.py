"""Launches a kernel through Triton's own driver for AMD. The argument says how many it doubles."""

import ctypes
import sys

import numpy as np
import triton
import triton.language as tl
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils


class WithoutPyTorch(HIPDriver):
    def __init__(self):
        self.utils, self.launcher_cls = HIPUtils(), HIPLauncher
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0


class Managed:
    dtype = "float32"

    def __init__(self, count):
        self.address = ctypes.c_void_p()
        hip = ctypes.CDLL("libamdhip64.so")
        assert hip.hipMallocManaged(ctypes.byref(self.address), ctypes.c_size_t(4 * count), 1) == 0
        self.values = np.frombuffer((ctypes.c_float * count).from_address(self.data_ptr()), "f4")

    def data_ptr(self):
        return self.address.value


@triton.jit
def double(x, count):
    places = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(x + places, 2 * tl.load(x + places, places < count), places < count)


triton.runtime.driver.set_active(WithoutPyTorch())
x = Managed(1000)
x.values[:] = np.arange(1000)
double[(4,)](x, int(sys.argv[1]))
print(x.values.sum())
