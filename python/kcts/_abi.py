"""The C interface of libkcts.so, for ctypes. ci/bindings.py generates this file."""

import ctypes as c
from pathlib import Path

library = c.CDLL(str(Path(__file__).with_name("lib") / "libkcts.so"))


kDLCPU = 1
kDLInt = 0
kDLUInt = 1
kDLFloat = 2
kDLBfloat = 4
KCTS_DL_E4M3FN = 10
KCTS_DL_E4M3FNUZ = 11
KCTS_DL_E5M2 = 12
KCTS_DL_E5M2FNUZ = 13
KCTS_DL_E8M0 = 14
KCTS_DL_E2M1 = 17
KCTS_OK = 0
KCTS_UNSUPPORTED = 1
KCTS_ERROR = 2
ABI_VERSION = 1


class kcts_plugin(c.Structure): ...


class kcts_call(c.Structure): ...


class kcts_target(c.Structure): ...


class kcts_attribute(c.Structure): ...


class kcts_tensor(c.Structure): ...


class DLTensor(c.Structure): ...


class DLDevice(c.Structure): ...


class DLDataType(c.Structure): ...


class kcts_launch(c.Structure): ...


class kcts_image(c.Structure): ...


class kcts_argument(c.Structure): ...


class kcts_query(c.Structure): ...


kcts_plugin_offers = c.CFUNCTYPE(c.c_int32, c.c_char_p)
kcts_target._fields_ = [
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
    ("fp8_mfma", c.c_int32),
    ("matrix_fp8", c.c_char_p),
    ("without", c.POINTER(c.c_char_p)),
    ("fp8_wmma", c.c_int32),
]
kcts_attribute._fields_ = [("name", c.c_char_p), ("value", c.c_char_p)]
DLDevice._fields_ = [("device_type", c.c_int32), ("device_id", c.c_int32)]
DLDataType._fields_ = [("code", c.c_uint8), ("bits", c.c_uint8), ("lanes", c.c_uint16)]
DLTensor._fields_ = [
    ("data", c.c_void_p),
    ("device", DLDevice),
    ("ndim", c.c_int32),
    ("dtype", DLDataType),
    ("shape", c.POINTER(c.c_int64)),
    ("strides", c.POINTER(c.c_int64)),
    ("byte_offset", c.c_uint64),
]
kcts_tensor._fields_ = [("name", c.c_char_p), ("tensor", DLTensor)]
kcts_call_explain = c.CFUNCTYPE(None, c.POINTER(kcts_call), c.c_char_p)
kcts_call_scratch = c.CFUNCTYPE(c.c_void_p, c.POINTER(kcts_call), c.c_size_t)
kcts_call_upload = c.CFUNCTYPE(c.c_void_p, c.POINTER(kcts_call), c.c_void_p, c.c_size_t)
kcts_image._fields_ = [("arch", c.c_char_p), ("data", c.c_void_p)]
kcts_launch_emulated = c.CFUNCTYPE(None, c.c_void_p)
kcts_argument._fields_ = [("data", c.c_void_p), ("bytes", c.c_size_t), ("alignment", c.c_size_t)]
kcts_launch._fields_ = [
    ("size", c.c_size_t),
    ("name", c.c_char_p),
    ("images", c.POINTER(kcts_image)),
    ("emulated", kcts_launch_emulated),
    ("file", c.c_char_p),
    ("line", c.c_int32),
    ("grid", c.c_uint32 * 3),
    ("block", c.c_uint32 * 3),
    ("shared_bytes", c.c_size_t),
    ("args", c.c_void_p),
    ("args_bytes", c.c_size_t),
    ("arguments", c.POINTER(kcts_argument)),
    ("argument_count", c.c_size_t),
]
kcts_call_launch = c.CFUNCTYPE(c.c_int32, c.POINTER(kcts_call), c.POINTER(kcts_launch))
kcts_call_timed = c.CFUNCTYPE(None, c.POINTER(kcts_call), c.c_int32)
kcts_call._fields_ = [
    ("size", c.c_size_t),
    ("op", c.c_char_p),
    ("target", c.POINTER(kcts_target)),
    ("attributes", c.POINTER(kcts_attribute)),
    ("attribute_count", c.c_size_t),
    ("inputs", c.POINTER(kcts_tensor)),
    ("input_count", c.c_size_t),
    ("outputs", c.POINTER(kcts_tensor)),
    ("output_count", c.c_size_t),
    ("explain", kcts_call_explain),
    ("scratch", kcts_call_scratch),
    ("upload", kcts_call_upload),
    ("launch", kcts_call_launch),
    ("runner", c.c_void_p),
    ("timed", kcts_call_timed),
]
kcts_plugin_run = c.CFUNCTYPE(c.c_int32, c.POINTER(kcts_call))
kcts_plugin_constraints = c.CFUNCTYPE(c.c_void_p, c.c_char_p)
kcts_plugin_reproduce = c.CFUNCTYPE(c.c_void_p, c.POINTER(kcts_call))
kcts_plugin._fields_ = [
    ("abi_version", c.c_uint32),
    ("size", c.c_size_t),
    ("name", c.c_char_p),
    ("offers", kcts_plugin_offers),
    ("run", kcts_plugin_run),
    ("constraints", kcts_plugin_constraints),
    ("reproduce", kcts_plugin_reproduce),
]
library.kcts_serve.restype = c.c_int32
library.kcts_serve.argtypes = [c.POINTER(kcts_plugin)]
library.kcts_op_name.restype = c.c_char_p
library.kcts_op_name.argtypes = [c.c_size_t]
kcts_describe_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_describe.restype = c.c_int32
library.kcts_describe.argtypes = [c.c_char_p, kcts_describe_explain, c.c_void_p]
kcts_plan_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_plan.restype = c.c_int32
library.kcts_plan.argtypes = [
    c.c_char_p,
    c.c_char_p,
    c.c_uint64,
    c.c_char_p,
    c.c_char_p,
    kcts_plan_explain,
    c.c_void_p,
]
kcts_draw_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_draw.restype = c.c_int32
library.kcts_draw.argtypes = [
    c.c_char_p,
    c.c_uint64,
    c.c_char_p,
    c.c_char_p,
    kcts_draw_explain,
    c.c_void_p,
]
kcts_simpler_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_simpler.restype = c.c_int32
library.kcts_simpler.argtypes = [c.c_char_p, c.c_char_p, kcts_simpler_explain, c.c_void_p]
kcts_test_run = c.CFUNCTYPE(c.c_int32, c.POINTER(kcts_call))
kcts_test_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_test.restype = c.c_int32
library.kcts_test.argtypes = [c.c_char_p, c.c_char_p, kcts_test_run, kcts_test_explain, c.c_void_p]
kcts_shrink_still_fails = c.CFUNCTYPE(c.c_int32, c.c_void_p, c.c_char_p)
kcts_shrink_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_shrink.restype = c.c_int32
library.kcts_shrink.argtypes = [
    c.c_char_p,
    kcts_shrink_still_fails,
    kcts_shrink_explain,
    c.c_void_p,
]
kcts_query_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
kcts_query._fields_ = [
    ("size", c.c_size_t),
    ("op", c.c_char_p),
    ("attributes", c.POINTER(kcts_attribute)),
    ("attribute_count", c.c_size_t),
    ("inputs", c.POINTER(kcts_tensor)),
    ("input_count", c.c_size_t),
    ("explain", kcts_query_explain),
    ("user", c.c_void_p),
]
kcts_reference_allocate = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.POINTER(kcts_tensor))
library.kcts_reference.restype = c.c_int32
library.kcts_reference.argtypes = [c.POINTER(kcts_query), kcts_reference_allocate]
library.kcts_check.restype = c.c_int32
library.kcts_check.argtypes = [
    c.POINTER(kcts_query),
    c.POINTER(kcts_tensor),
    c.c_size_t,
    c.c_char_p,
]
kcts_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_record.restype = c.c_int32
library.kcts_record.argtypes = [
    c.c_void_p,
    c.c_char_p,
    c.POINTER(kcts_tensor),
    c.c_size_t,
    kcts_explain,
    c.c_void_p,
]
kcts_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_read.restype = c.c_int32
library.kcts_read.argtypes = [
    c.c_void_p,
    c.c_int64,
    c.c_int32,
    c.POINTER(c.c_double),
    kcts_explain,
    c.c_void_p,
]
kcts_tracer = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_match.restype = c.c_int32
library.kcts_match.argtypes = [
    c.POINTER(kcts_query),
    kcts_tracer,
    c.POINTER(kcts_tensor),
    c.c_size_t,
    c.c_char_p,
]
kcts_tracer = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
kcts_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_define.restype = c.c_int32
library.kcts_define.argtypes = [c.c_char_p, kcts_tracer, kcts_explain, c.c_void_p]
kcts_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_select.restype = c.c_int32
library.kcts_select.argtypes = [c.c_char_p, c.c_char_p, c.c_int64, kcts_explain, c.c_void_p]
kcts_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_case_of.restype = c.c_int32
library.kcts_case_of.argtypes = [c.POINTER(kcts_call), kcts_explain, c.c_void_p]
kcts_explain = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
library.kcts_try.restype = c.c_int32
library.kcts_try.argtypes = [
    c.c_char_p,
    c.c_char_p,
    c.POINTER(kcts_plugin),
    kcts_explain,
    c.c_void_p,
]
