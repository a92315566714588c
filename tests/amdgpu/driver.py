"""Assembles or compiles kernels for AMD's chips, and runs them through the stand-in HIP runtime.

    x = np.zeros(64, np.uint32)
    body = "v_lshlrev_b32 v1, 2, v0\\n global_store_dword v1, v0, s[8:9]"
    assemble(body, "gfx942").launch(x, block=64)    # x is updated; a finding fails the test
    assert assemble(body, "gfx942").run(x, block=65).kinds == ["out-of-bounds"]
    compile_hip('extern "C" __global__ void k(int* x) { *x = 1; }', "gfx1100").launch(x)

One process can use any chips, in any order, and tests/ptx/driver.py beside them.
"""

import ctypes
import functools
import subprocess
import tempfile
from ctypes import byref, c_char_p, c_void_p
from dataclasses import dataclass
from pathlib import Path

import pytest

import sessions
from harness import BUILD, CMAKE_CACHE, ROOT
from ptx import driver as cuda

CDNA = ["gfx90a", "gfx942", "gfx950"]
RDNA = ["gfx1100", "gfx1201"]
CHIPS = CDNA + RDNA

CLANG = Path(CMAKE_CACHE.get("KCTS_HIP_COMPILER", "none"))
TOOLS = CLANG.resolve().parent
needs_llvm = pytest.mark.skipif(not (TOOLS / "llvm-mc").exists(), reason="no LLVM for AMD's GPUs")

# What the driver for CUDA calls has these names in HIP, and the same arguments.
HIP_NAMES = {
    "cuMemAlloc_v2": "hipMalloc",
    "cuMemcpyHtoD_v2": "hipMemcpyHtoD",
    "cuMemcpyDtoH_v2": "hipMemcpyDtoH",
    "cuMemFree_v2": "hipFree",
    "cuLaunchKernel": "hipModuleLaunchKernel",
    "cuCtxSynchronize": "hipDeviceSynchronize",
    "cuFuncSetAttribute": "hipFuncSetCacheConfig",  # a kernel need not ask for shared memory
}


def lanes_of(chip):
    return 64 if chip in CDNA else 32


@dataclass
class Outcome:
    findings: list  # of (kind, evidence)
    error: str  # the name of the first that HIP gave; empty if none
    approximate: bool

    @property
    def kinds(self):
        return [kind for kind, _ in self.findings]

    @property
    def evidence(self):
        return "\n".join(evidence for _, evidence in self.findings)


class Runtime(cuda.Driver):
    """The stand-in, as one chip. `upload(array)` gives a Buffer, which can be an argument."""

    def __init__(self, chip, release=7):
        self.target = f"emu:{chip}"
        self.library = ctypes.CDLL(str(BUILD / f"stand-ins/libamdhip64.so.{release}"))
        self.library.hipGetErrorName.restype = c_char_p

    def call(self, function, *arguments):
        sessions.use(self.target)
        name = HIP_NAMES.get(function, function.replace("cu", "hip", function.startswith("cu")))
        status = getattr(self.library, name)(*arguments)
        if status != 0:
            raise cuda.DriverError(self.library.hipGetErrorName(status).decode())

    def observe(self, action, **settings):
        """What comes of `action`, on a chip that starts afresh, and is mended afterwards."""
        with tempfile.NamedTemporaryFile() as journal:
            sessions.begin(self.target, journal=journal.name, **settings)
            try:
                action()
                error = ""
            except cuda.DriverError as refusal:
                error = str(refusal)
            finally:
                sessions.current = None
            fields = journal.read().decode(errors="replace").split("\0")
        entries = [fields[i : i + 6] for i in range(0, len(fields) - 1, 6)]
        findings = [(kind, evidence) for event, _, kind, evidence, *_ in entries if event == "F"]
        return Outcome(findings, error, any(entry[0] == "A" for entry in entries))


class Code:
    """A code object or a bundle, which is loaded when it is first run."""

    def __init__(self, image, chip):
        self.image, self.runtime, self.module = image, Runtime(chip), None

    def run(self, *arguments, kernel="k", grid=1, block=1, shared=0, **settings):
        """Runs a kernel to its end, with arguments as for ptx.driver.Module.launch.

        After a fault, arrays are as they were. `settings` may have a `seed`.
        """

        def load_and_launch():
            if self.module is None:
                handle = c_void_p()
                self.runtime.call("hipModuleLoadData", byref(handle), self.image)
                self.module = cuda.Module(self.runtime, handle)
            self.module.launch(kernel, *arguments, grid=grid, block=block, shared=shared)

        return self.runtime.observe(load_and_launch, **settings)

    def launch(self, *arguments, **settings):
        """The same, for a kernel that must have no finding."""
        outcome = self.run(*arguments, **settings)
        assert (outcome.kinds, outcome.error) == ([], ""), outcome.evidence
        return outcome

    def unload(self):
        if self.module is not None:
            self.module.unload()
        self.module = None


def tool(*command, text=b""):
    done = subprocess.run(list(map(str, command)), input=text, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@functools.cache
def compile_image(source, chip, *flags):
    """HIP's device code, with kcts/amd/prelude.hpp in place of HIP's headers."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.hip").write_text(source)
        hip = "-x hip --offload-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -std=c++20"
        prelude = ("-I", ROOT / "include", "-include", "kcts/amd/prelude.hpp")
        files = (f"{folder}/k.hip", "-o", f"{folder}/k.co")
        tool(CLANG, *hip.split(), f"--offload-arch={chip}", "-O2", *prelude, *flags, *files)
        return Path(folder, "k.co").read_bytes()


def compile_hip(source, chip, *flags):
    """Kernels are found by name, so they should be `extern "C"`. `flags` may have -O3 or -g."""
    return Code(compile_image(source, chip, *flags), chip)


def assemble_image(text, chip, features=None):
    """A whole file of assembly. RDNA's 16-bit operands are v1.l and v1.h unless `features` say."""
    if features is None:
        features = "+real-true16" if chip in RDNA else ""
    target = ("-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", f"-mattr={features}")
    with tempfile.TemporaryDirectory() as folder:
        tool(TOOLS / "llvm-mc", *target, "-filetype=obj", "-o", f"{folder}/k.o", text=text.encode())
        tool(TOOLS / "ld.lld", "-shared", "--threads=1", f"{folder}/k.o", "-o", f"{folder}/k.co")
        return Path(folder, "k.co").read_bytes()


def assemble(bodies, chip, pointers=1, lds=0, scratch=0, wave=None, features=None, **descriptor):
    """Makes a kernel named `k` of a body, or several of a dict of bodies, which is much faster.

    A body finds these in its registers, and needs no s_endpgm:
      s[0:1]    the address of the arguments, which are `pointers` numbers of 64 bits, up to 8
      s2 to s4  the block's x, y and z
      s[8:9]... the arguments
      v0        the thread's x | y << 10 | z << 20
      s[96:99]  on gfx90a with `scratch`, its buffer's descriptor; flat_scratch is set too
    It has 256 vector registers, and on CDNA as many accumulation registers. `lds` and `scratch`
    are bytes. `descriptor` has directives without their `.amdhsa_`, such as float_round_mode_32=3,
    float_denorm_mode_32=0 or ieee_mode=0. By default MODE is as Clang sets it for HIP.
    """
    bodies = bodies if isinstance(bodies, dict) else {"k": bodies}
    wave = wave or lanes_of(chip)
    if chip in RDNA and wave == 64:
        features = f"{'+real-true16' if features is None else features},+wavefrontsize64"
    directives = {
        "group_segment_fixed_size": lds,
        "private_segment_fixed_size": scratch,
        "kernarg_size": 8 * pointers,
        "user_sgpr_kernarg_segment_ptr": 1,
        "system_sgpr_workgroup_id_y": 1,
        "system_sgpr_workgroup_id_z": 1,
        "system_vgpr_workitem_id": 2,
        "next_free_vgpr": 512 if chip in CDNA else 256,
        "next_free_sgpr": 100,
        "float_denorm_mode_32": 3,
        **({"accum_offset": 256} if chip in CDNA else {"wavefront_size32": int(wave == 32)}),
        **(scratch_directives(chip) if scratch else {}),
        **descriptor,
    }
    settings = "".join(f".amdhsa_{key} {value}\n" for key, value in directives.items())
    start = prologue(chip, pointers, scratch)
    arguments = ", ".join(
        f"{{.offset: {8 * i}, .size: 8, .value_kind: by_value}}" for i in range(pointers)
    )
    code = metadata = ""
    for name, body in bodies.items():
        code += f""".text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{start}
{body}
s_endpgm
.size {name}, .-{name}
.rodata
.p2align 6
.amdhsa_kernel {name}
{settings}.end_amdhsa_kernel
"""
        metadata += f"""- .name: {name}
  .symbol: {name}.kd
  .args: [{arguments}]
  .kernarg_segment_size: {8 * pointers}
  .kernarg_segment_align: 8
  .group_segment_fixed_size: {lds}
  .private_segment_fixed_size: {scratch}
  .wavefront_size: {wave}
  .sgpr_count: 100
  .vgpr_count: 128
  .max_flat_workgroup_size: 1024
"""
    text = f""".amdhsa_code_object_version 5
{code}.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
{metadata}...
.end_amdgpu_metadata
"""
    return Code(assemble_image(text, chip, features), chip)


def scratch_directives(chip):
    if chip != "gfx90a":
        return {"enable_private_segment": 1}
    return {
        "user_sgpr_private_segment_buffer": 1,
        "user_sgpr_flat_scratch_init": 1,
        "system_sgpr_private_segment_wavefront_offset": 1,
    }


def prologue(chip, pointers, scratch):
    lines = []
    if chip == "gfx90a" and scratch:
        lines += ["s_add_u32 flat_scratch_lo, s6, s11", "s_addc_u32 flat_scratch_hi, s7, 0"]
        lines += ["s_add_u32 s96, s0, s11", "s_addc_u32 s97, s1, 0", "s_mov_b64 s[98:99], s[2:3]"]
        lines += ["s_mov_b64 s[0:1], s[4:5]", "s_mov_b64 s[2:3], s[8:9]", "s_mov_b32 s4, s10"]
    if chip == "gfx1201":
        lines += ["s_mov_b32 s2, ttmp9", "s_and_b32 s3, ttmp7, 0xffff", "s_lshr_b32 s4, ttmp7, 16"]
    load = "s_load_dwordx2" if chip in CDNA else "s_load_b64"
    lines += [f"{load} s[{8 + 2 * i}:{9 + 2 * i}], s[0:1], {8 * i}" for i in range(pointers)]
    lines.append("s_wait_kmcnt 0" if chip == "gfx1201" else "s_waitcnt lgkmcnt(0)")
    return "\n".join(lines)
