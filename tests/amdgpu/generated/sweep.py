"""Holds generated kernels to the same bits on every chip. `ci/long generated` runs this.

Each is compiled at -O1 and at -O3. Where a GPU's result was recorded, they must have its bits too.
"""

import argparse
import re
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from amdgpu.driver import TOOLS, tool
from amdgpu.generated.kernels import Kernel
from amdgpu.generated.recording import digest, recorded_digests
from amdgpu.generated.running import Build, emulate

MISCOMPILED = Path(__file__).with_name("miscompiled.txt")
REFERENCE = Build("sm_90", 1)
KERNELS_TO_A_FILE = 50
# So that a compiler that fails on most kernels does not make the sweep pass.
LEAST_SHARE = 0.955


@dataclass
class Tally:
    """Of one build."""

    agreed: set = field(default_factory=set)
    # What is said of each other seed.
    compiler_bugs: dict = field(default_factory=dict)
    failures: dict = field(default_factory=dict)
    opcodes: set = field(default_factory=set)

    def add(self, other):
        for name, value in vars(other).items():
            getattr(self, name).update(value)


def known_bugs(build):
    rows = [
        line.split(maxsplit=3) for line in MISCOMPILED.read_text().splitlines() if line[0] != "#"
    ]
    return {
        int(seed): why
        for seed, chips, levels, why in rows
        if build.chip in chips.split(",") and f"O{build.level}" in levels.split(",")
    }


def opcodes_in(path):
    """An opcode's encodings count as one."""
    listing = tool(TOOLS / "llvm-objdump", "-d", path).decode()
    names = set(re.findall(r"(?:\n\t|:: )(\w+)", listing))
    return {re.sub("_e32|_e64|_sdwa|_dpp", "", name) for name in names}


def complaint(kernel, got, reference, recorded):
    if isinstance(got, str):
        return got
    if isinstance(reference, bytes) and got != reference:
        return kernel.first_difference(got, reference)
    if recorded and digest(got) != recorded:
        return "its bits are not those that the GPU gave"
    return None


def compare(seeds, chips, folder):
    kernels, recorded = [*map(Kernel, seeds)], recorded_digests()
    tallies, references = defaultdict(Tally), None
    for build in (Build(chip, level) for chip in [REFERENCE.chip, *chips] for level in (1, 3)):
        tally, known = tallies[build], known_bugs(build)
        path, crashes = build.compile(kernels, folder)
        tally.compiler_bugs = {seed: f"Clang fails: {how}" for seed, how in crashes.items()}
        tally.opcodes = opcodes_in(path) if build.is_amd else set()
        compiled = [kernel for kernel in kernels if kernel.seed not in crashes]
        outputs = emulate(build.chip, path.read_bytes(), compiled)
        references = references or outputs
        for kernel in compiled:
            seed = kernel.seed
            wrong = complaint(kernel, outputs[seed], references.get(seed), recorded.get(seed))
            if wrong and seed in known:
                tally.compiler_bugs[seed] = known[seed]
            elif wrong or seed in known:
                tally.failures[seed] = wrong or f"it is right, but is in {MISCOMPILED.name}"
            else:
                tally.agreed.add(seed)
    return tallies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chips", nargs="*", help="AMD's chips, to compare with sm_90")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, required=True, help="how many kernels")
    parser.add_argument("--jobs", type=int, help="how many processes")
    parser.add_argument("--out", type=Path, required=True, help="a folder for sources and code")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    files = [seeds[i : i + KERNELS_TO_A_FILE] for i in range(0, len(seeds), KERNELS_TO_A_FILE)]
    totals = defaultdict(Tally)
    with ProcessPoolExecutor(options.jobs) as pool:
        for tallies in pool.map(partial(compare, chips=options.chips, folder=options.out), files):
            for build, tally in tallies.items():
                totals[build].add(tally)
                for seed, what in tally.failures.items():
                    print(f"FAIL kernel{seed} as {build}: {what}", flush=True)
    for build, total in totals.items():
        counts = f"{len(total.agreed)} agree, {len(total.failures)} fail"
        print(f"{build}: {counts}, {len(total.compiler_bugs)} meet a bug of the compiler")
        for seed, what in sorted(total.compiler_bugs.items()):
            print(f"  kernel{seed}: {what}")
    for chip in options.chips:
        opcodes = totals[Build(chip, 1)].opcodes | totals[Build(chip, 3)].opcodes
        print(f"The code for {chip} has {len(opcodes)} opcodes.")
    agreed = set.intersection(*(total.agreed for total in totals.values()))
    on_gpu = len(agreed & recorded_digests().keys())
    print(f"{len(agreed)} of {len(seeds)} kernels agree in every build, {on_gpu} with a GPU too.")
    has_failures = any(total.failures for total in totals.values())
    return int(has_failures or len(agreed) < LEAST_SHARE * len(seeds))


if __name__ == "__main__":
    sys.exit(main())
