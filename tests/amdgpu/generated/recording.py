"""What an NVIDIA GPU gave for each generated kernel, as a digest."""

import multiprocessing
import re
import subprocess
from pathlib import Path

import numpy as np

from amdgpu.generated.kernels import Kernel
from amdgpu.generated.values import inputs
from ptx.driver import Driver
from ptx.scalar import recording

DIGESTS = Path(__file__).with_name("recorded.txt")


def digest(output):
    return recording.digest(np.frombuffer(output, "<u8"))


def recorded_digests():
    return {int(seed): value for seed, value in recording.recorded_digests(DIGESTS).items()}


def digests_on_gpu(path):
    """For each kernel of a file of PTX, the digest without ptxas's optimiser and that with it."""
    driver, text, cubin = Driver.real(), path.read_text(), path.with_suffix(".cubin")
    subprocess.run(["ptxas", "-arch=sm_90", "-O0", path, "-o", cubin], check=True)
    modules, given = [driver.load(cubin.read_bytes()), driver.load(text)], driver.upload(inputs())

    def run(kernel, module):
        arguments, output = kernel.arguments(given)
        module.launch(kernel.name, *arguments, grid=kernel.grid, block=kernel.block)
        return digest(output)

    kernels = map(Kernel, map(int, re.findall(r"\.entry kernel(\d+)", text)))
    return [(kernel.seed, *(run(kernel, module) for module in modules)) for kernel in kernels]


def record(folder):
    """Keeps the results without the optimiser, which gets some 16-bit arithmetic wrong."""
    with multiprocessing.Pool() as pool:
        files = pool.map(digests_on_gpu, sorted(folder.glob("*.ptx")), chunksize=1)
    results = [result for file in files for result in file]
    changed = sorted({seed for seed, plain, optimised in results if plain != optimised})
    print(f"The optimiser changes the results of {len(changed)} kernels:", *changed)
    plain = sorted({result[:2] for result in results})
    heading = f"# Written by tests/gpu/record_generated.py on an {Driver.real().name()}.\n"
    DIGESTS.write_text(heading + "".join(f"{value} {seed}\n" for seed, value in plain))
    assert len(plain) == len(dict(plain)), "Clang's -O1 and -O3 differ for a seed with two lines"
