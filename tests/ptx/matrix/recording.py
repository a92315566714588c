"""What a GPU gave for each form of the matrix instructions, as a digest."""

from pathlib import Path

import numpy as np

from ptx.matrix.forms import all_forms
from ptx.scalar.recording import digest

DIGESTS = Path(__file__).with_name("recorded.txt")


def digest_of(driver, form):
    module = driver.load(form.ptx())
    results = form.run(module)
    module.unload()
    return digest(results.view(np.uint64))


def record(driver):
    lines = [f"# Written by tests/gpu/record_matrices.py on an {driver.name()}."]
    lines += [f"{digest_of(driver, form)} {name}" for name, form in all_forms().items()]
    DIGESTS.write_text("\n".join(lines) + "\n")
