#!/usr/bin/env python3
"""Holds `kcts eval --arch` to PyTorch's _scaled_grouped_mm on this GPU, bit for bit."""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file

KCTS = sys.argv[1] if len(sys.argv) > 1 else "build/kcts"
ARCH = "sm_{}{}".format(*torch.cuda.get_device_capability())
SHAPES = [
    "groups=128x4,n=512,k=5120",
    "groups=300/0/17/195,n=1024,k=1040",
    "groups=16/256/720,m=256,n=256,layout=2d2d",
]
FILLS = ["normal", "positive", "uniform", "sparse", "tiny", "wide", "spiked"]


def output_bits(path):
    """All NaNs are made alike."""
    values = load_file(path)["out"].flatten()
    return torch.where(values.isnan(), -1, values.view(torch.int16))


def run(*arguments):
    subprocess.run([KCTS, *arguments], check=True, stdout=subprocess.DEVNULL)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    cases = [
        (
            mode,
            f"scaled_grouped_mm:v1:{shape},accumulate={mode},b=transposed,scales=factors,fill={fill}",
        )
        for mode in ("precise", "fast")
        for shape in SHAPES
        for fill in FILLS
    ]
    (folder / "cases.txt").write_text("\n".join(case for _, case in cases))
    run("replay", folder / "cases.txt", "--impl", "torch", "--target", "cuda:0", "--dump", folder)
    outputs = differing = inexact = 0
    for number, (mode, case) in enumerate(cases):
        dump = folder / str(number)
        files = ["--in", dump / "inputs.safetensors", "--out", dump / "model.safetensors"]
        run("eval", "scaled_grouped_mm", f"accumulate={mode}", "--arch", ARCH, *files)
        got, model, exact = (
            output_bits(dump / f"{name}.safetensors") for name in ("actual", "model", "expected")
        )
        outputs += len(got)
        inexact += int((got != exact).sum())
        if wrong := int((got != model).sum()):
            differing += wrong
            print(f"{wrong} differ in {case}")
    print(
        f"{differing} of {outputs} outputs differ from the model; {inexact} from the exact result"
    )
    sys.exit(differing != 0)
