#!/usr/bin/env python3
"""Records this GPU's results for the scalar instructions, which tests/ptx replays.

With --compare COUNT it records nothing. It runs COUNT operands of each exact form on the GPU and
on the emulator, and prints those on which they differ.
"""

import argparse
import multiprocessing
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from ptx.driver import Driver
from ptx.scalar import recording
from ptx.scalar.forms import FAMILIES
from ptx.scalar.operands import operands


@cache
def drivers():
    """The real library comes first, or its name would find the stand-in."""
    gpu, emulator = Driver.real(), Driver.emulated()
    assert gpu.name() != emulator.name()
    return gpu, emulator


def differences(forms, count):
    gpu, emulator = drivers()
    real = recording.results_of(gpu, forms, count)
    emulated = recording.results_of(emulator, forms, count)
    reports = []
    for (form, want), (_, got) in zip(real, emulated, strict=True):
        wrong = np.flatnonzero(got != want)
        if wrong.size:
            given = " ".join(f"{bits:x}" for bits in operands(form.sources, count)[:, wrong[0]])
            first = f"{given} gives {want[wrong[0]]:x}, emulated {got[wrong[0]]:x}"
            reports.append(f"{form.name}: {wrong.size} differ; {first}")
    return reports


def compare(count):
    forms = [form for each in FAMILIES.values() for form in each if not recording.is_bounded(form)]
    forms.sort(key=lambda form: form.sources)
    batches = [forms[i : i + 32] for i in range(0, len(forms), 32)]
    with multiprocessing.Pool() as pool:
        batches = pool.map(partial(differences, count=count), batches, chunksize=1)
    reports = [report for batch in batches for report in batch]
    print(*reports, f"{len(reports)} of {len(forms)} forms differ", sep="\n")
    return 1 if reports else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compare", type=int, metavar="COUNT", help="a multiple of 256")
    count = parser.parse_args().compare
    sys.exit(compare(count) if count else recording.record(Driver.real()))
