"""Runs PTX text through the CUDA driver API, on a real GPU or on the emulator's stand-in.

x = np.zeros(32, np.uint32)
Driver.emulated().load(text).launch("kernel", x, np.int32(5), block=32)  # x is updated
"""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

import numpy as np

import sessions

JIT_ERROR_LOG_BUFFER = 5
JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6
MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
TENSOR_MAP_BYTES = 128


class DriverError(RuntimeError):
    pass


class Driver:
    def __init__(self, library, target=None):
        self.library, self.target = ctypes.CDLL(str(library)), target
        self.device, context = c_int(), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(self.device), 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), self.device)
        self.call("cuCtxSetCurrent", context)

    @classmethod
    def real(cls):
        return cls("libcuda.so.1")

    @classmethod
    def emulated(cls, target="emu:sm_90"):
        return cls(sessions.BUILD / "stand-ins/libcuda.so.1", target)

    def call(self, function, *arguments, log=None):
        if self.target:
            sessions.use(self.target)
        status = getattr(self.library, function)(*arguments)
        if status != 0:
            name = c_char_p()
            self.library.cuGetErrorName(status, byref(name))
            details = log.value.decode(errors="replace") if log else ""
            raise DriverError(f"{function}: {(name.value or b'').decode()} ({status}) {details}")

    def name(self):
        text = ctypes.create_string_buffer(256)
        self.call("cuDeviceGetName", text, len(text), self.device)
        return text.value.decode()

    def load(self, image):
        """`image` is PTX text, or the bytes of a cubin."""
        module, log = c_void_p(), ctypes.create_string_buffer(1 << 14)
        options = (c_int * 2)(JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        values = (c_void_p * 2)(ctypes.addressof(log), len(log))
        image = image.encode() if isinstance(image, str) else image
        self.call("cuModuleLoadDataEx", byref(module), image, 2, options, values, log=log)
        return Module(self, module)

    def upload(self, array):
        return Buffer(self, array)

    def tensor_map(self, element, address, sizes, strides, box, steps, swizzle, fills_with_nan):
        """The bytes of a tiled CUtensorMap. `element` and `swizzle` are the driver's numbers."""
        room = ctypes.create_string_buffer(2 * TENSOR_MAP_BYTES)
        start = c_void_p(ctypes.addressof(room) + -ctypes.addressof(room) % TENSOR_MAP_BYTES)
        wide, narrow = c_uint64 * len(sizes), c_uint * len(sizes)
        layout = (c_void_p(address), wide(*sizes), wide(*strides), narrow(*box), narrow(*steps))
        options = (0, swizzle, 0, int(fills_with_nan))
        self.call("cuTensorMapEncodeTiled", start, element, len(sizes), *layout, *options)
        return ctypes.string_at(start, TENSOR_MAP_BYTES)


class Buffer:
    """A copy of an array in device memory."""

    def __init__(self, driver, array):
        array = np.ascontiguousarray(array)
        self.driver, self.shape, self.dtype = driver, array.shape, array.dtype
        self.address, self.size = c_uint64(), c_size_t(array.nbytes)
        driver.call("cuMemAlloc_v2", byref(self.address), self.size)
        driver.call("cuMemcpyHtoD_v2", self.address, c_void_p(array.ctypes.data), self.size)

    def read(self):
        array = np.empty(self.shape, self.dtype)
        self.driver.call("cuMemcpyDtoH_v2", c_void_p(array.ctypes.data), self.address, self.size)
        return array

    def free(self):
        self.driver.call("cuMemFree_v2", self.address)


class Module:
    def __init__(self, driver, handle):
        self.driver, self.handle = driver, handle

    def launch(self, kernel, *arguments, grid=1, block=1, shared=0):
        """Runs a kernel to its end. `grid` and `block` are numbers or tuples.

        An array is copied to the device, passed by address, and copied back if it is writable.
        A Buffer is passed by address. A NumPy scalar, or bytes, is passed by value.
        """
        call, function = self.driver.call, c_void_p()
        call("cuModuleGetFunction", byref(function), self.handle, kernel.encode())
        if shared:
            call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE_BYTES, shared)
        copies = {
            i: self.driver.upload(a) for i, a in enumerate(arguments) if isinstance(a, np.ndarray)
        }
        values = [parameter(copies.get(i, a)) for i, a in enumerate(arguments)]
        pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
        sizes = map(c_uint, (*dim3(grid), *dim3(block), shared))
        call("cuLaunchKernel", function, *sizes, None, pointers, None)
        call("cuCtxSynchronize")
        for i, copy in copies.items():
            if arguments[i].flags.writeable:
                arguments[i][...] = copy.read()
            copy.free()

    def unload(self):
        self.driver.call("cuModuleUnload", self.handle)


def parameter(argument):
    if isinstance(argument, Buffer):
        return argument.address
    data = argument if isinstance(argument, bytes) else argument.tobytes()
    return ctypes.create_string_buffer(data, len(data))


def dim3(size):
    return (*size, 1, 1)[:3] if isinstance(size, tuple) else (size, 1, 1)
