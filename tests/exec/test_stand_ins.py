"""The stand-ins give what CUDA's libraries give, and name what they lack."""

import re
import subprocess
from pathlib import Path

import pytest

from exec.running import (
    NVCC,
    PROGRAMS,
    STAND_INS,
    TOOLKIT,
    exports,
    headings,
    needs_cuda,
    play,
    python,
    run,
)
from harness import CMAKE_CACHE

pytestmark = needs_cuda

# What `calls TOPIC` printed on an H200, with CUDA 13.0 and driver 580.
RECORDED = Path(__file__).parent / "h200"
# These make refused launches, or load bad code. No kernel runs in the two of status 3.
STATUSES = {"launches": 1, "trap": 1, "assertion": 1, "driver": 1, "device": 3, "tensor_maps": 3}


@pytest.mark.parametrize("topic", sorted(path.stem for path in RECORDED.iterdir()))
def test_calls_give_what_they_gave_on_a_gpu(topic):
    done = run(PROGRAMS / "calls", topic, status=STATUSES.get(topic, 0))
    assert done.stdout.splitlines() == (RECORDED / f"{topic}.txt").read_text().splitlines()


def test_every_function_of_the_toolkit_resolves_with_its_version():
    runtime = Path(CMAKE_CACHE["CUDA_cudart_LIBRARY"]).resolve()
    name = re.match(r"libcudart\.so\.\d+", runtime.name)[0]
    assert len(exports(runtime)) > 300
    assert exports(runtime) <= exports(STAND_INS / name)
    declared = set(re.findall(r"CUDAAPI (cu\w+)\(", (TOOLKIT / "include/cuda.h").read_text()))
    assert len(declared) > 400
    assert {name for name in declared if "ptsz" not in name} <= exports(STAND_INS / "libcuda.so.1")


def test_a_missing_function_is_named_and_the_program_goes_on():
    done = play("texture", "sound", status=3)
    assert done.stdout == "cudaErrorNotSupported\n63\n"
    assert headings(done) == ["kcts: not-modelled on emu:sm_90 (emulated)"]
    assert re.search(
        r"does not model cudaMallocArray\nin cudaMallocArray at \S*scenes.cu:\d+", done.stderr
    )


# From each release's driver_types.h: the size, then major, multiProcessorCount,
# maxThreadsPerMultiProcessor, sharedMemPerBlockOptin and clusterLaunch.
@pytest.mark.parametrize(
    ("release", "function", "size", "offsets"),
    [
        (12, "cudaGetDeviceProperties_v2", 1032, [360, 388, 624, 696, 772]),
        (13, "cudaGetDeviceProperties", 1008, [360, 384, 604, 672, 748]),
    ],
)
def test_each_release_has_its_layout_of_properties(release, function, size, offsets):
    script = f"""
properties = create_string_buffer(b"?" * 2000)
assert CDLL("libcudart.so.{release}").{function}(properties, 0) == 0
values = (c_int.from_buffer(properties, offset).value for offset in {offsets})
print(properties.raw.rindex(0, 0, 2000) + 1, *values)
"""
    assert python(script, status=3).stdout == f"{size} 9 4 2048 232448 1\n"
    assert python(script, status=3, target="emu:sm_89").stdout == f"{size} 8 4 1536 101376 0\n"


def test_libraries_are_replaced_however_they_are_opened_and_share_memory():
    script = """
import sys
runtime, older, driver = map(CDLL, [sys.argv[1], "/no/such/libcudart.so.12.9.79", "libcuda.so"])
address, value = c_void_p(), c_int()
runtime.cudaMalloc(byref(address), c_size_t(4))
older.cudaMemset(address, 1, c_size_t(4))
driver.cuMemcpyDtoH_v2(byref(value), address, c_size_t(4))
print(hex(value.value))
"""
    assert python(script, CMAKE_CACHE["CUDA_cudart_LIBRARY"], status=3).stdout == "0x1010101\n"


def test_a_static_runtime_is_told_to_link_the_shared_one():
    done = run(PROGRAMS / "static_scenes", "sound", status=3)
    assert headings(done) == ["kcts: not-modelled on emu:sm_90 (emulated)"]
    assert "-cudart shared" in done.stderr


PTX = """.version 8.8
.target sm_{target}
.address_size 64
.visible .entry which(.param .u64 result) {{
  .reg .b64 %rd;
  ld.param.u64 %rd, [result];
  st.u32 [%rd], {value};
  ret;
}}
"""

LAUNCH = """
import sys
driver, module, kernel, result = CDLL("libcuda.so.1"), c_void_p(), c_void_p(), POINTER(c_int)()
error = driver.cuModuleLoad(byref(module), sys.argv[1].encode())
if error == 0:
    driver.cuModuleGetFunction(byref(kernel), module, b"which")
    driver.cuMemAllocHost_v2(byref(result), c_size_t(4))
    driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, byref(pointer(result)), None)
print(result[0] if error == 0 else f"error {error}")
"""


def fat_binary(folder, targets, *options):
    """Its kernel gives the place in `targets` of the PTX that runs."""
    for value, target in enumerate(targets):
        (folder / f"{target}.ptx").write_text(PTX.format(target=target, value=value))
    images = [f"--image3=kind=ptx,sm={target},file={target}.ptx" for target in targets]
    command = [TOOLKIT / "bin/fatbinary", "--64", "--create=all.fatbin", *options, *images]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "all.fatbin"


@pytest.mark.parametrize(
    ("chip", "chosen"),
    [("80", "80"), ("86", "80"), ("89", "89"), ("90", "90a"), ("103", "100f"), ("120", "90")],
)
def test_the_newest_ptx_that_the_chip_can_run_is_chosen(tmp_path, chip, chosen):
    targets = ["89", "90a", "100f", "90", "80"]
    done = python(LAUNCH, fat_binary(tmp_path, targets), target=f"emu:sm_{chip}")
    assert targets[int(done.stdout)] == chosen


@pytest.mark.parametrize(("mode", "flag"), [("none", 0), ("speed", 0x20), ("size", 0x80)])
def test_each_compression_is_read(tmp_path, mode, flag):
    image = fat_binary(tmp_path, ["80", "90"], f"--compress-mode={mode}")
    assert image.read_bytes()[57] == flag
    assert python(LAUNCH, image).stdout == "1\n"


def test_code_that_cannot_run_says_how_to_embed_ptx(tmp_path):
    newer = fat_binary(tmp_path, ["100"])
    (tmp_path / "90.ptx").write_text(PTX.format(target="90", value=0))
    for kind in ("fatbin", "cubin"):
        command = [NVCC, f"-{kind}", "-gencode=arch=compute_90,code=sm_90", "90.ptx"]
        subprocess.run(command, cwd=tmp_path, check=True)
    has = {
        newer: "PTX for compute_100",
        tmp_path / "100.ptx": "PTX for sm_100",
        tmp_path / "90.fatbin": "machine code for sm_90",
        tmp_path / "90.cubin": "machine code",
    }
    for image, what in has.items():
        done = python(LAUNCH, image, status=3)
        assert done.stdout == "error 209\n"
        assert f"only {what}. To embed PTX, give nvcc -arch=sm_90" in done.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:10],
        lambda data: data[:-20],
        lambda data: data[:24] + b"\xff" * 8 + data[32:],
        lambda data: data[:72] + b"\xff" * 8 + data[80:],
        lambda data: data[:96] + b"\x00" * 8 + data[104:],
    ],
    ids=["header", "end", "size", "unpacked size", "contents"],
)
def test_a_damaged_fat_binary_is_an_error(tmp_path, damage):
    image = fat_binary(tmp_path, ["90"], "--compress-mode=size")
    image.write_bytes(damage(image.read_bytes()))
    done = python(LAUNCH, image, status=1)
    assert done.stdout == "error 218\n"
    assert "the fat binary is damaged" in done.stderr


def test_a_callback_for_the_log_is_registered_and_removed_once():
    script = """
driver, handle, callback = CDLL("libcuda.so.1"), c_void_p(), CFUNCTYPE(None)(lambda: None)
print(*(driver.cuLogsRegisterCallback(each, None, byref(handle)) for each in (None, callback)))
print(*(driver.cuLogsUnregisterCallback(handle) for _ in range(2)))
"""
    done = python(script, status=3)
    assert done.stdout == "1 0\n0 1\n"
    assert "does not model" not in done.stderr


@pytest.mark.parametrize(
    ("target", "library", "prefix"),
    [("emu:sm_90", "libcudart.so.13", "cuda"), ("emu:gfx942", "libamdhip64.so.7", "hip")],
)
def test_an_error_that_nobody_asked_for_ends_with_its_test(target, library, prefix):
    script = f"""
from kcts_emu import gpu
runtime = CDLL("{library}")
for _ in range(2):
    runtime.{prefix}SetDevice(5)
    print(runtime.{prefix}PeekAtLastError())
    gpu.recover()
    print(runtime.{prefix}PeekAtLastError())
"""
    assert python(script, target=target, status=3).stdout.split() == ["101", "0"] * 2
