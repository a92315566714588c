"""The stand-in for rocminfo, from whose text AITER and others read the chip's name and size."""

import sys

from kcts_emu import gpu, hip_device


def main() -> None:
    chip = gpu.chip()
    if not chip.is_amd:
        sys.exit(f"rocminfo: emu:{chip.name} is not AMD's")
    device = hip_device.describe()
    features = ":sramecc+:xnack-" if chip.wave == 64 else ""
    fields = {
        "Name": chip.name,
        "Marketing Name": device.product,
        "Vendor Name": "AMD",
        "Device Type": "GPU",
        "Max Clock Freq. (MHz)": device.megahertz,
        "Compute Unit": device.compute_units,
        "Wavefront Size": f"{chip.wave}({chip.wave:#x})",
        "Workgroup Max Size": f"{device.block_threads}({device.block_threads:#x})",
    }
    print("==========\nHSA Agents\n==========\n*******\nAgent 1\n*******")
    for label, value in fields.items():
        print(f"  {label + ':':<25}{value}")
    print(f"  ISA Info:\n    ISA 1\n      {'Name:':<25}amdgcn-amd-amdhsa--{chip.name}{features}")
    print("*** Done ***")
