"""Finding a chip's code in what compilers make, and loading it."""

import ctypes
import mmap
import os
import random
import struct
import subprocess
import sys
import zlib
from ctypes import byref, c_size_t, c_uint64, c_void_p
from functools import partial

import numpy as np
import pytest

from amdgpu.driver import (
    CHIPS,
    CLANG,
    TOOLS,
    Code,
    Runtime,
    assemble,
    compile_hip,
    compile_image,
    needs_llvm,
    tool,
)
from harness import ROOT

pytestmark = needs_llvm

MARKED = 'extern "C" __global__ void k(int* x) { *x = MARK; }'
HIP = "hipv4-amdgcn-amd-amdhsa--"


def marked(target, mark=1, *flags):
    return compile_image(MARKED, target, f"-DMARK={mark}", *flags)


def mark_of(image, chip):
    x = np.zeros(1, np.int32)
    Code(image, chip).launch(x)
    return x[0]


def refusal(image, chip, kind):
    outcome = Code(image, chip).run(np.zeros(1, np.int32))
    assert outcome.kinds == [kind]
    assert outcome.error
    return outcome.evidence


def bundle(entries):
    entries = {"host-x86_64-unknown-linux-gnu-": b"", **entries}
    head, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)), b""
    for name, code in entries.items():
        head += struct.pack("<3Q", 4096 + len(body), len(code), len(name)) + name.encode()
        body += code
    return head.ljust(4096, b"\0") + body


def deflated(whole, version):
    packed = zlib.compress(whole)
    sizes = {
        1: struct.pack("<I", len(whole)),
        2: struct.pack("<2I", 24 + len(packed), len(whole)),
        3: struct.pack("<2Q", 32 + len(packed), len(whole)),
    }
    return b"CCOB" + struct.pack("<2H", version, 0) + sizes[version] + bytes(8) + packed


def before_a_hole(data):
    """The address of a copy, past whose end nothing can be read."""
    room = -(-len(data) // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = mmap.mmap(-1, room + mmap.PAGESIZE)
    memory[room - len(data) : room] = data
    end = ctypes.addressof(ctypes.c_char.from_buffer(memory)) + room
    assert ctypes.CDLL(None).mprotect(c_void_p(end), c_size_t(mmap.PAGESIZE), 0) == 0
    address = c_void_p(end - len(data))
    address.memory = memory
    return address


def test_clangs_bundles_give_each_chip_its_code(tmp_path):
    source = tmp_path / "k.hip"
    source.write_text(MARKED.replace("__global__", "__attribute__((global))"))
    flags = ["-x", "hip", "--offload-device-only", "-nogpuinc", "-nogpulib", "-O2", source]
    flags += ["--offload-arch=gfx942", "-Xarch_gfx942", "-DMARK=942"]
    flags += ["--offload-arch=gfx1100", "-Xarch_gfx1100", "-DMARK=1100"]
    for packing, magic in [("--no-offload-compress", b"__CL"), ("--offload-compress", b"CCOB")]:
        tool(CLANG, *flags, packing, "-o", tmp_path / "k.co")
        image = (tmp_path / "k.co").read_bytes()
        assert image.startswith(magic)
        assert [mark_of(image, chip) for chip in ("gfx942", "gfx1100")] == [942, 1100]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_version_of_compression_is_read(version):
    image = deflated(bundle({HIP + "gfx942": marked("gfx942")}), version)
    assert mark_of(before_a_hole(image), "gfx942") == 1


def test_the_most_fitting_entry_is_chosen():
    generic = {HIP + "gfx9-4-generic": marked("gfx9-4-generic", 2)}
    with_xnack = {HIP + "gfx942:xnack+": marked("gfx942:xnack+", 3)}
    exact = {HIP + "gfx942:sramecc+:xnack-": marked("gfx942:sramecc+:xnack-", 4)}
    assert mark_of(bundle(generic | with_xnack | exact), "gfx942") == 4
    assert mark_of(bundle(generic | with_xnack | exact), "gfx950") == 2
    assert mark_of(bundle(with_xnack | generic), "gfx942") == 2
    assert mark_of(bundle(with_xnack), "gfx942") == 3


@pytest.mark.parametrize(
    ("target", "chip"),
    [("gfx11-generic", "gfx1102"), ("gfx12-generic", "gfx1200"), ("gfx1151", "gfx1151")],
)
def test_the_other_chips_of_a_family_run_their_code(target, chip):
    assert mark_of(marked(target), chip) == 1


def test_code_for_another_chip_says_what_to_add():
    image = bundle({HIP + "gfx90a:xnack-": b"", HIP + "gfx1100": b""})
    assert "only for gfx90a:xnack-, gfx1100" in refusal(image, "gfx942", "not-modelled")
    assert "--offload-arch=gfx950" in refusal(marked("gfx942"), "gfx950", "not-modelled")
    assert "only for gfx942:sramecc-" in refusal(
        marked("gfx942:sramecc-"), "gfx942", "not-modelled"
    )


def test_other_families_are_sent_to_the_source_emulator():
    spirv = bundle({"hip-spirv64-amd-amdhsa--amdgcnspirv": b""})
    for image, chip in [
        (bundle({HIP + "gfx1250": b""}), "gfx1250"),
        (bundle({HIP + "gfx1250": b""}), "gfx942"),
        (marked("gfx908"), "gfx908"),
        (spirv, "gfx942"),
    ]:
        assert "only the source emulator" in refusal(image, chip, "not-modelled").lower()


def test_foreign_files_are_named():
    image = marked("gfx942")

    def changed(offset, value):
        return image[:offset] + value + image[offset + len(value) :]

    for foreign, words in [
        (changed(18, b"\x3e"), "an ELF file for x86-64"),
        (changed(18, b"\xbe"), "an ELF file for an NVIDIA GPU"),
        (changed(16, b"\x01"), "it is not linked"),
        (changed(8, b"\x01"), "it is of version 3"),
        (b"BC\xc0\xde", "LLVM's bitcode"),
        (b"#!/bin/sh\n", "neither a code object nor a bundle"),
    ]:
        assert words in refusal(foreign, "gfx942", "error")
    ptx = b".version 8.0\n.target sm_80\n"
    assert "NVIDIA's code, which gfx942 cannot run" in refusal(ptx, "gfx942", "not-modelled")


def test_an_image_that_is_cut_short_is_refused():
    bare = marked("gfx942")
    whole = bundle({HIP + "gfx942": bare})
    for image in bare, whole, deflated(whole, 1), deflated(whole, 3):
        for size in 30, 64, len(image) // 2, len(image) - 1:
            evidence = refusal(before_a_hole(image[:size]), "gfx942", "error")
            assert "it ends before" in evidence or "cut short" in evidence


def test_a_damaged_header_or_table_never_crashes():
    image, draw, refused = marked("gfx942"), random.Random(1), 0
    runtime, handle = Runtime("gfx942"), c_void_p()
    (table,) = struct.unpack_from("<Q", image, 40)
    for _ in range(200):
        damaged = bytearray(image)
        damaged[draw.choice([*range(64), *range(table, len(image))])] ^= 1 << draw.randrange(8)
        place = before_a_hole(bytes(damaged))
        outcome = runtime.observe(partial(runtime.call, "hipModuleLoadData", byref(handle), place))
        assert bool(outcome.error) == bool(outcome.findings)
        refused += bool(outcome.error)
    assert refused > 20


VARIABLES = """
__device__ int counts[3] = {10, 20, 30};
__device__ int* pointer = &counts[1];
__constant__ int weights[2] = {5, 6};
static __device__ int calls;
static __device__ __attribute__((noinline)) int twice(int x) { ++calls; return 2 * x; }
static __device__ __attribute__((noinline)) int square(int x) { ++calls; return x * x; }
__device__ int (*functions[])(int) = {twice, square};
extern "C" __global__ void k(int* x, int i) {
  x[0] = *pointer;
  x[1] = weights[i];
  x[2] = functions[i](7);
  x[3] = "text"[i];
  x[4] = calls;
}
"""


def variable(code, name):
    address, size = c_uint64(), c_size_t()
    code.runtime.call("hipModuleGetGlobal", byref(address), byref(size), code.module.handle, name)
    return address, size.value


@pytest.mark.parametrize("chip", CHIPS)
def test_variables_and_pointers_to_them_are_loaded(chip):
    code, x = compile_hip(VARIABLES, chip), np.zeros(5, np.int32)
    code.launch(x, np.int32(1))
    assert list(x) == [20, 6, 49, ord("e"), 1]
    address, size = variable(code, b"weights")
    assert (size, variable(code, b"counts")[1]) == (8, 12)
    code.runtime.call("hipMemcpyHtoD", address, struct.pack("<2i", 8, 9), c_size_t(size))
    code.launch(x, np.int32(0))
    assert list(x) == [20, 8, 14, ord("t"), 2]


def test_a_stripped_object_runs():
    image = tool(
        TOOLS / "llvm-objcopy", "--strip-all", "-", text=compile_image(VARIABLES, "gfx942")
    )
    assert b"twice" not in image
    x = np.zeros(5, np.int32)
    Code(image, "gfx942").launch(x, np.int32(1))
    assert list(x) == [20, 6, 49, ord("e"), 1]


@pytest.mark.parametrize("index", [5, 100, -1])
def test_a_variable_has_bounds(index):
    source = '__device__ int sums[5]; extern "C" __global__ void k(int i) { sums[i] = 1; }'
    outcome = compile_hip(source, "gfx942").run(np.int32(index))
    assert outcome.kinds == ["out-of-bounds"]
    assert f"write of sums at byte {4 * index}, which has 20 bytes" in outcome.evidence


def test_a_kernel_cannot_write_a_constant():
    body = """
    s_getpc_b64 s[0:1]
    s_add_u32 s0, s0, table@rel32@lo+4
    s_addc_u32 s1, s1, table@rel32@hi+12
    global_store_dword v0, v0, s[0:1]
    .pushsection .rodata
    .type table,@object
    table: .long 1
    .size table, 4
    .popsection
    """
    outcome = assemble(body, "gfx942").run(np.uint64(0))
    assert outcome.kinds == ["stray-write"]
    assert "of table" in outcome.evidence


def test_an_undefined_symbol_is_named():
    image = assemble(".pushsection .data\n.quad elsewhere\n.popsection", "gfx942").image
    assert "it uses elsewhere, and does not define it" in refusal(image, "gfx942", "error")


def test_bytes_that_are_no_instruction_matter_only_when_reached():
    bodies = {"k": "s_branch 1\n.long 0xffffffff", "other": ".long 0xffffffff"}
    code = assemble(bodies, "gfx942")
    code.launch(np.uint64(0))
    outcome = code.run(np.uint64(0), kernel="other")
    assert outcome.kinds == ["not-modelled"]
    assert ".long 0xffffffff" in outcome.evidence


# The disassembler is looked for once in a process.
CHILD = """
import os, signal, sys
import numpy as np
from amdgpu.driver import Code
image, report, x = sys.stdin.buffer.read(), os.dup(1), np.zeros(1, np.int32)
{before}
outcome = Code(image, "{chip}").run(x)
os.write(report, f"x={{x[0]}} {{outcome.kinds}} {{outcome.evidence}}".encode())
"""


def in_a_new_process(chip, before="", **variables):
    command = [sys.executable, "-c", CHILD.format(chip=chip, before=before)]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests"), **variables}
    done = subprocess.run(command, input=marked(chip), env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def fake_objdump(path, version, otherwise="exit 1"):
    answer = f"echo 'LLVM version {version}.0.0 amdgcn'"
    path.write_text(f'#!/bin/sh\nif [ "$1" = --version ]; then {answer}; else {otherwise}; fi\n')
    path.chmod(0o755)


def test_the_disassembler_runs_whatever_the_program_did_to_its_process(tmp_path):
    before = "signal.signal(signal.SIGCHLD, signal.SIG_IGN); os.closerange(0, 3)"
    before += "; os.environ['LD_AUDIT'] = 'absent.so'"
    real = f'[ -z "$LD_AUDIT" ] && exec {TOOLS}/llvm-objdump "$@"'
    fake_objdump(tmp_path / "llvm-objdump-9", 9)
    fake_objdump(tmp_path / "llvm-objdump-30", 30, real)
    fake_objdump(tmp_path / "llvm-objdump", 23)
    places = {"PATH": str(tmp_path), "ROCM_PATH": str(tmp_path), "KCTS_LLVM_OBJDUMP": ""}
    assert in_a_new_process("gfx942", before, **places) == "x=1 [] "


def test_a_missing_or_old_or_failing_disassembler_is_named(tmp_path):
    nowhere = {"PATH": str(tmp_path), "ROCM_PATH": str(tmp_path), "KCTS_LLVM_OBJDUMP": ""}
    said = in_a_new_process("gfx942", **nowhere)
    assert "not-modelled" in said
    assert "there is none" in said
    assert "apt-get install llvm-" in said
    fake_objdump(tmp_path / "old", 19, "echo out of order >&2")
    said = in_a_new_process("gfx1100", KCTS_LLVM_OBJDUMP=str(tmp_path / "old"))
    assert "LLVM 21 or later" in said
    assert "old is of LLVM 19" in said
    said = in_a_new_process("gfx942", KCTS_LLVM_OBJDUMP=str(tmp_path / "old"))
    assert "not-modelled" in said
    assert "old failed: out of order" in said
