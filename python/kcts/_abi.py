"""kcts/plugin.h and kcts/library.h, as ctypes sees them."""

import ctypes as c
import itertools
from pathlib import Path

ABI_VERSION = 1
OK, UNSUPPORTED, ERROR = range(3)
DL_CPU = 1

# DLPack's code, bits and lanes.
DLPACK_TYPES = {
    "f32": (2, 32, 1),
    "f16": (2, 16, 1),
    "bf16": (4, 16, 1),
    "e4m3fn": (10, 8, 1),
    "e4m3fnuz": (11, 8, 1),
    "e5m2": (12, 8, 1),
    "e5m2fnuz": (13, 8, 1),
    "e8m0": (14, 8, 1),
    "e2m1": (17, 4, 2),
    "i32": (0, 32, 1),
    "i64": (0, 64, 1),
    "u8": (1, 8, 1),
}
TYPE_NAMES = {fields: name for name, fields in DLPACK_TYPES.items()}


class Tensor(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )

    @property
    def dtype(self) -> str:
        return TYPE_NAMES[self.code, self.bits, self.lanes]


class Attribute(c.Structure):
    _fields_ = (("name", c.c_char_p), ("value", c.c_char_p))


class Target(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("kind", c.c_char_p),
        ("arch", c.c_char_p),
        ("fp8", c.c_char_p),
        ("index", c.c_int32),
        ("wave_size", c.c_int32),
        ("max_block_threads", c.c_int32),
        ("packed_atomic_f16", c.c_int32),
        ("packed_atomic_bf16", c.c_int32),
        ("shared_bytes", c.c_int64),
        ("max_grid", c.c_int64 * 3),
        ("max_total_threads", c.c_int64),
        ("kernels_only", c.c_int32),
    )


Explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)


class Call(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("op", c.c_char_p),
        ("target", c.POINTER(Target)),
        ("attributes", c.POINTER(Attribute)),
        ("attribute_count", c.c_size_t),
        ("inputs", c.POINTER(Tensor)),
        ("input_count", c.c_size_t),
        ("outputs", c.POINTER(Tensor)),
        ("output_count", c.c_size_t),
        ("explain", Explain),
        ("services", c.c_void_p * 4),
        ("timed", c.CFUNCTYPE(None, c.c_void_p, c.c_int)),
    )


Offers = c.CFUNCTYPE(c.c_int, c.c_char_p)
Run = c.CFUNCTYPE(c.c_int, c.POINTER(Call))
Constraints = c.CFUNCTYPE(c.c_void_p, c.c_char_p)
Reproduce = c.CFUNCTYPE(c.c_void_p, c.POINTER(Call))


class Plugin(c.Structure):
    _fields_ = (
        ("abi_version", c.c_uint32),
        ("size", c.c_size_t),
        ("name", c.c_char_p),
        ("offers", Offers),
        ("run", Run),
        ("constraints", Constraints),
        ("reproduce", Reproduce),
    )


class Query(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("op", c.c_char_p),
        ("attributes", c.POINTER(Attribute)),
        ("attribute_count", c.c_size_t),
        ("inputs", c.POINTER(Tensor)),
        ("input_count", c.c_size_t),
        ("explain", Explain),
        ("user", c.c_void_p),
    )


Allocate = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.POINTER(Tensor))

library = c.CDLL(str(Path(__file__).with_name("libkcts.so")))
library.kcts_op_name.argtypes = (c.c_size_t,)
library.kcts_op_name.restype = c.c_char_p
library.kcts_serve.argtypes = (c.POINTER(Plugin),)
library.kcts_reference.argtypes = (c.POINTER(Query), Allocate)
library.kcts_check.argtypes = (c.POINTER(Query), c.POINTER(Tensor), c.c_size_t, c.c_char_p)

OPS = [
    name.decode()
    for name in itertools.takewhile(bool, map(library.kcts_op_name, itertools.count()))
]
