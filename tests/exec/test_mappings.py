"""Virtual memory, and linking at run time."""

from exec.running import headings, needs_cuda, python

pytestmark = needs_cuda

# PTX this old has no .address_size.
START = r'''
cuda = CDLL("libcuda.so.1")
text = b""".version 1.4
.target sm_20
.entry fill(.param .u64 to) {
  .reg .u64 %to;
  ld.param.u64 %to, [to];
  st.global.u32 [%to], 7;
}"""
def call(name, *arguments):
    assert getattr(cuda, name)(*arguments) == 0, name
link, image, module, kernel = (c_void_p() for _ in range(4))
call("cuLinkCreate_v2", 0, None, None, byref(link))
def add():
    return cuda.cuLinkAddData_v2(link, 1, text, c_size_t(len(text)), None, 0, None, None)
assert add() == 0
call("cuLinkComplete", link, byref(image), None)
call("cuModuleLoadData", byref(module), image)
call("cuModuleGetFunction", byref(kernel), module, b"fill")
def fill(address):
    to = c_uint64(address)
    cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, pointer(pointer(to)), None)

UNIT, ZERO = 2 << 20, c_uint64(0)
first, memory, twin, file = c_uint64(), c_uint64(), c_uint64(), c_int()
call("cuMemAddressReserve", byref(first), c_size_t(3 * UNIT), ZERO, ZERO, ZERO)
call("cuMemCreate", byref(memory), c_size_t(UNIT), (c_int * 8)(1, 1, 1, 0), ZERO)
call("cuMemExportToShareableHandle", byref(file), memory, 1, ZERO)
call("cuMemImportFromShareableHandle", byref(twin), c_void_p(file.value), 1)
call("cuMemMap", first, c_size_t(UNIT), ZERO, memory, ZERO)
call("cuMemMap", c_uint64(first.value + UNIT), c_size_t(UNIT), ZERO, twin, ZERO)
def allow():
    call("cuMemSetAccess", first, c_size_t(2 * UNIT), (c_int * 3)(1, 0, 3), c_size_t(1))
'''


def test_two_mappings_show_one_memory_and_a_copy_spans_both():
    script = """
allow()
fill(first.value)
words = (c_int * 2)()
call("cuMemcpyDtoH_v2", words, c_uint64(first.value + UNIT - 4), c_size_t(8))
print(*words)
call("cuMemUnmap", first, c_size_t(2 * UNIT))
call("cuMemAddressFree", first, c_size_t(3 * UNIT))
"""
    assert python(START + script).stdout == "0 7\n"


def test_a_kernel_may_use_only_what_is_mapped_and_accessible():
    for script in ["fill(first.value)", "allow(); fill(first.value + 2 * UNIT)"]:
        done = python(START + script, status=1)
        assert headings(done) == ["kcts: out-of-bounds on emu:sm_90 (emulated)"]


def test_a_second_input_is_not_modelled():
    assert "linking several inputs" in python(START + "add()", status=3).stderr
