"""What a GPU gave for each form: a digest of its results, or for a bounded form the results."""

import hashlib
from pathlib import Path

import numpy as np

from ptx.scalar import kernels
from ptx.scalar.forms import FAMILIES
from ptx.scalar.operands import operands

COUNT = 8192
DIGESTS = Path(__file__).with_name("recorded.txt")
VALUES = Path(__file__).with_name("recorded.npz")


def is_bounded(form):
    return form.name.startswith("tanh")


def digest(results):
    return hashlib.sha256(results.astype("<u8").tobytes()).hexdigest()[:12]


def results_of(driver, forms, count=COUNT):
    """Each form, with its results."""
    module = driver.load(kernels.module_text(forms))
    for index, form in enumerate(forms):
        yield form, kernels.run(module, index, operands(form.sources, count))
    module.unload()


def record(driver):
    lines, values = [f"# Written by tests/gpu/record_scalars.py on an {driver.name()}."], {}
    for forms in FAMILIES.values():
        for form, results in results_of(driver, forms):
            if is_bounded(form):
                values[form.name] = results.astype(np.uint32)
            else:
                lines.append(f"{digest(results)} {form.name}")
    DIGESTS.write_text("\n".join(lines) + "\n")
    np.savez_compressed(VALUES, **values)


def recorded_digests(path=DIGESTS):
    lines = path.read_text().splitlines()[1:]
    return {name: value for value, name in (line.split(" ", 1) for line in lines)}
