"""The stand-in's calls for modules, and what differs between its releases."""

from ctypes import byref, c_int, c_size_t, c_void_p

import numpy as np
import pytest

import sessions
from amdgpu.driver import Runtime, compile_image, needs_llvm
from ptx.driver import DriverError, Module

SOURCE = """
__attribute__((managed)) int total = 40;
extern "C" __global__ void add(int amount) { total += amount; }"""


@needs_llvm
def test_a_module_from_a_file_shares_its_managed_variable(tmp_path):
    (tmp_path / "add.co").write_bytes(compile_image(SOURCE, "gfx942"))
    hip, module, address, size = Runtime("gfx942"), c_void_p(), c_void_p(), c_size_t()
    hip.call("hipModuleLoad", byref(module), bytes(tmp_path / "add.co"))
    hip.call("hipModuleGetGlobal", byref(address), byref(size), module, b"total")
    Module(hip, module).launch("add", np.int32(2))
    assert (size.value, c_int.from_address(address.value).value) == (4, 42)
    with pytest.raises(DriverError, match="hipErrorNotFound"):
        Module(hip, module).launch("absent")
    refused = hip.observe(lambda: Module(hip, module).launch("add", np.int32(2), block=1025))
    assert (refused.error, refused.kinds) == ("hipErrorInvalidValue", ["launch-limit"])


@pytest.mark.parametrize(("release", "kept"), [(5, 0), (6, 0), (7, 101)])
def test_only_rocm_7_keeps_an_error_through_later_calls(release, kept):
    hip = Runtime("gfx942", release).library
    sessions.use("emu:gfx942")
    assert (hip.hipSetDevice(1), hip.hipSetDevice(0)) == (101, 0)
    assert (hip.hipExtGetLastError(), hip.hipGetLastError(), hip.hipGetLastError()) == (0, kept, 0)
