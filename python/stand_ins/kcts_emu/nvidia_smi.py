"""The stand-in for nvidia-smi's list and queries, which Triton's performance models ask."""

import argparse
import ctypes
import os
import sys
from typing import NoReturn

from kcts_emu import gpu

SM_CLOCK, MEMORY_CLOCK = 1, 2
SYNONYMS = {
    "gpu_name": "name",
    "gpu_uuid": "uuid",
    "clocks.sm": "clocks.current.sm",
    "clocks.mem": "clocks.current.memory",
    "clocks.max.mem": "clocks.max.memory",
}


def _fields() -> dict[str, tuple[object, str]]:
    """Each has a value and a unit."""
    nvml = ctypes.CDLL(os.path.join(gpu.STAND_INS, "libnvidia-ml.so.1"))
    if nvml.nvmlInit_v2():
        sys.exit(f"nvidia-smi: emu:{gpu.chip().name} is not NVIDIA's")
    device = ctypes.c_void_p()
    nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device))
    name, uuid, driver = (ctypes.create_string_buffer(96) for _ in range(3))
    nvml.nvmlDeviceGetName(device, name, len(name))
    nvml.nvmlDeviceGetUUID(device, uuid, len(uuid))
    nvml.nvmlSystemGetDriverVersion(driver, len(driver))
    major, minor = ctypes.c_int(), ctypes.c_int()
    nvml.nvmlDeviceGetCudaComputeCapability(device, ctypes.byref(major), ctypes.byref(minor))
    memory = (ctypes.c_uint64 * 3)()
    nvml.nvmlDeviceGetMemoryInfo(device, memory)
    fields: dict[str, tuple[object, str]] = {
        "index": (0, ""),
        "count": (1, ""),
        "name": (name.value.decode(), ""),
        "uuid": (uuid.value.decode(), ""),
        "driver_version": (driver.value.decode(), ""),
        "compute_cap": (f"{major.value}.{minor.value}", ""),
    }
    for part, size in zip(("total", "free", "used"), memory, strict=True):
        fields[f"memory.{part}"] = size >> 20, "MiB"
    for part, clock in ("sm", SM_CLOCK), ("memory", MEMORY_CLOCK):
        rate = ctypes.c_uint()
        nvml.nvmlDeviceGetClockInfo(device, clock, ctypes.byref(rate))
        fields[f"clocks.current.{part}"] = fields[f"clocks.max.{part}"] = rate.value, "MHz"
    return fields


def _refuse(what: str) -> NoReturn:
    try:
        gpu.not_modelled("nvidia-smi", f"nvidia-smi's {what}")
    except gpu.NotModelled:
        sys.exit(2)


def main() -> None:
    parser = argparse.ArgumentParser("nvidia-smi", allow_abbrev=False)
    parser.add_argument("-L", "--list-gpus", action="store_true")
    parser.add_argument("-i", "--id", default="0")
    parser.add_argument("--query-gpu")
    parser.add_argument("--format", default="csv")
    options, others = parser.parse_known_args()
    fields = _fields()
    if others:
        _refuse(" ".join(others))
    if options.id not in ("0", fields["uuid"][0]):
        sys.exit(f"nvidia-smi: there is no GPU {options.id}")
    if options.query_gpu is None:
        print(f"GPU 0: {fields['name'][0]} (UUID: {fields['uuid'][0]})")
        return
    style = options.format.split(",")
    headings, values = [], []
    for asked in options.query_gpu.split(","):
        field = SYNONYMS.get(asked.strip(), asked.strip())
        value, unit = fields.get(field) or _refuse(f"field {field}")
        headings.append(f"{field} [{unit}]" if unit else field)
        values.append(f"{value} {unit}" if unit and "nounits" not in style else str(value))
    if "noheader" not in style:
        print(", ".join(headings))
    print(", ".join(values))
