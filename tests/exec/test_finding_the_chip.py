"""The interfaces by which libraries look for a GPU describe the target, and refuse the rest."""

import json
import os
import re
import uuid

import pytest

from exec.running import headings, needs_cuda, python, run

NVML = """
nvml, device, number = CDLL("libnvidia-ml.so.1"), c_void_p(), c_uint()
nvml.nvmlErrorString.restype = c_char_p
def say(status): print(nvml.nvmlErrorString(status).decode())
def start():
    assert nvml.nvmlInit_v2() == nvml.nvmlDeviceGetHandleByIndex_v2(0, byref(device)) == 0
"""


def printed(script, **settings):
    """The status is 3, as no kernel runs."""
    return python(script, status=3, **settings).stdout.splitlines()


@needs_cuda
@pytest.mark.parametrize(("arch", "capability"), [("sm_90", "9 0"), ("sm_86", "8 6")])
def test_nvml_agrees_with_the_driver(arch, capability):
    script = f"""{NVML}
start()
cuda, text, raw = CDLL("libcuda.so.1"), create_string_buffer(96), create_string_buffer(16)
major, minor, memory, free = c_int(), c_int(), (c_uint64 * 3)(), c_size_t()
nvml.nvmlDeviceGetCudaComputeCapability(device, byref(major), byref(minor))
print(major.value, minor.value)
nvml.nvmlDeviceGetName(device, text, 96); print(text.value)
cuda.cuDeviceGetName(text, 96, 0); print(text.value)
nvml.nvmlDeviceGetUUID(device, text, 96); print(text.value.decode())
cuda.cuDeviceGetUuid_v2(raw, 0); print(raw.raw.hex())
say(nvml.nvmlDeviceGetHandleByUUID(text, byref(device)))
cuda.cuDeviceGetPCIBusId(text, 96, 0)
say(nvml.nvmlDeviceGetHandleByPciBusId_v2(text, byref(device)))
cuda.cuMemAlloc_v2(byref(c_uint64()), c_size_t(1 << 20))
cuda.cuMemGetInfo_v2(byref(free), byref(c_size_t()))
nvml.nvmlDeviceGetMemoryInfo(device, memory)
print(memory[0] >> 30, memory[1] == free.value, memory[2] >> 20)
"""
    seen, name, drivers_name, text, raw, *rest = printed(script, target=f"emu:{arch}")
    assert seen == capability
    assert name == drivers_name
    assert arch in name
    assert text == f"GPU-{uuid.UUID(raw)}"
    assert rest == ["Success", "Success", "80 True 1"]


@needs_cuda
def test_nvml_refuses_bad_calls():
    script = f"""{NVML}
say(nvml.nvmlDeviceGetCount_v2(byref(number)))
start()
say(nvml.nvmlDeviceGetCount_v2(None))
say(nvml.nvmlDeviceGetHandleByIndex_v2(1, byref(device)))
say(nvml.nvmlDeviceGetIndex(None, byref(number)))
say(nvml.nvmlDeviceGetName(device, create_string_buffer(4), 4))
say(nvml.nvmlDeviceGetHandleByUUID(b"GPU-0", byref(device)))
say(nvml.nvmlDeviceGetComputeRunningProcesses_v3(device, byref(number), None)); print(number.value)
say(nvml.nvmlShutdown())
say(nvml.nvmlShutdown())
"""
    assert printed(script) == [
        "Uninitialized",
        *["Invalid Argument"] * 3,
        "Insufficient Size",
        "Not Found",
        "Insufficient Size",
        "1",
        "Success",
        "Uninitialized",
    ]


@needs_cuda
def test_nvml_names_what_it_lacks():
    done = python(
        f"{NVML}start(); say(nvml.nvmlDeviceGetPowerUsage(device, byref(number)))", status=3
    )
    assert done.stdout == "Not Supported\n"
    assert "does not model nvmlDeviceGetPowerUsage" in done.stderr


@needs_cuda
def test_nvml_finds_no_driver_on_an_amd_chip_and_says_nothing():
    done = python(f"{NVML}say(nvml.nvmlInit_v2())", target="emu:gfx942", status=3)
    assert done.stdout == "Driver Not Loaded\n"
    assert "finds no GPU" not in done.stderr


@needs_cuda
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-L", r"GPU 0: .*sm_90 \(UUID: GPU-[-0-9a-f]{36}\)\n"),
        ("-i 0 --query-gpu=clocks.max.sm --format=csv,noheader,nounits", r"1000\n"),
        (
            "--query-gpu=compute_cap,memory.total --format=csv",
            r"compute_cap, memory.total \[MiB\]\n9.0, 81920 MiB\n",
        ),
    ],
)
def test_nvidia_smi_answers_queries(arguments, expected):
    assert re.fullmatch(expected, run("nvidia-smi", *arguments.split(), status=3).stdout)


@needs_cuda
@pytest.mark.parametrize(
    ("argument", "named"), [("--query-gpu=name,power.draw", "field power.draw"), ("topo", "topo")]
)
def test_nvidia_smi_names_what_it_lacks(argument, named):
    done = run("sh", "-c", f"nvidia-smi {argument} || echo refused", status=3)
    assert done.stdout == "refused\n"
    assert f"does not model nvidia-smi's {named}" in done.stderr


@pytest.mark.parametrize(("arch", "wave"), [("gfx942", 64), ("gfx90a", 64), ("gfx1201", 32)])
def test_rocminfo_describes_the_target(arch, wave):
    text = run("rocminfo", target=f"emu:{arch}", status=3).stdout
    assert re.search(r"gfx\w+", text)[0] == arch
    _, agent = re.split(r"Agent \d+", text)
    for line in ("Device Type: +GPU", "Compute Unit: +4", rf"Wavefront Size: +{wave}\("):
        assert re.search(line, agent)


def test_amdsmi_describes_the_target():
    script = """
import json, amdsmi
amdsmi.amdsmi_init()
(gpu,) = amdsmi.amdsmi_get_processor_handles()
CDLL("libamdhip64.so").hipMalloc(byref(c_void_p()), c_size_t(3 << 20))
print(json.dumps(amdsmi.amdsmi_get_gpu_asic_info(gpu) | amdsmi.amdsmi_get_gpu_vram_usage(gpu)))
amdsmi.amdsmi_shut_down()
"""
    seen = json.loads(printed(script, target="emu:gfx950")[0])
    assert (seen["target_graphics_version"], seen["num_compute_units"]) == ("gfx950", 4)
    assert (seen["vram_total"], seen["vram_used"]) == (80 << 10, 3)


@pytest.mark.parametrize(
    ("use", "named"),
    [
        ("pass", None),
        ("amdsmi_get_power_info(None)", "amdsmi_get_power_info"),
        ("AmdSmiClkType.GFX", "AmdSmiClkType.GFX"),
    ],
)
def test_amdsmi_refuses_a_name_only_when_it_is_used(use, named):
    script = f"""
from amdsmi import AmdSmiClkType, AmdSmiException, amdsmi_get_power_info
try: {use}
except AmdSmiException as error: print(error)
"""
    done = python(script, target="emu:gfx942", status=3)
    assert done.stdout == (f"the emulator does not model {named}\n" if named else "")
    assert ("kcts: not-modelled on emu:gfx942 (emulated)" in headings(done)) == bool(named)


@pytest.mark.parametrize(
    ("arch", "expected"),
    [("gfx942", "amdsmi rocminfo"), pytest.param("sm_90", "nvidia-smi", marks=needs_cuda)],
)
def test_only_the_vendors_own_tools_are_added(arch, expected):
    script = """
import importlib.util, shutil
places = {"amdsmi": getattr(importlib.util.find_spec("amdsmi"), "origin", "")}
places |= {tool: shutil.which(tool) or "" for tool in ("rocminfo", "nvidia-smi")}
print(*(name for name, place in places.items() if "stand-ins" in place))
"""
    assert printed(script, target=f"emu:{arch}") == [expected]


def test_commands_are_still_found_where_there_was_no_path():
    variables = {name: value for name, value in os.environ.items() if name != "PATH"}
    assert run("ls", "-d", "/", target="emu:gfx942", status=3, env=variables).stdout == "/\n"
