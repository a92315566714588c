#!/usr/bin/env python3
"""Measures this GPU's special function unit, and prints emulator/isa/nvidia_tables.hpp.

A function is a table of parabolas with integer coefficients. Least squares finds the slope and
the curvature of each. The constant is then the least that no truncated result exceeds. The fit
is refused unless it gives every measured result.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from ptx.driver import Driver
from ptx.scalar import kernels

FRACTIONS = np.arange(2**23)
UNIT = 2**41  # of a parabola's value
STEP = 2**15  # of its constant


def measure(driver, function, x):
    module = driver.load(
        kernels.module_text([kernels.form(f"{function}.approx.ftz.f32", "f32", "f32")])
    )
    bits = kernels.run(module, 0, x.astype(np.float32).view(np.uint32).astype(np.uint64)[None])
    return bits.astype(np.uint32).view(np.float32).astype(np.float64)


def truncated_square(x):
    """As emulator/isa/nvidia_functions.cpp has it."""
    return sum(
        (x >> 17 - i & 1) * (2 ** (15 - 2 * i) + (x % 2 ** (17 - i) >> i + 1)) for i in range(1, 8)
    )


def fit(name, results, per_binade=64, offset=0):
    """`results` less `offset` are the table's values. One at 1 may be a special case."""
    x = np.arange(1, 2**23 // per_binade) * (per_binade // 64)
    terms = np.stack([np.ones_like(x), x, 4 * truncated_square(x)], axis=1)
    results = results.reshape(-1, len(x) + 1)[:, 1:]
    values = (results - offset) * UNIT
    ulps = np.spacing(results.astype(np.float32)).astype(np.float64) * UNIT
    solution = np.linalg.lstsq(terms, (values + ulps / 2).T, rcond=None)[0]
    _, slopes, curvatures = solution.round().astype(int)
    rest = values - np.outer(slopes, terms[:, 1]) - np.outer(curvatures, terms[:, 2])
    least = rest.max(axis=1).astype(int)
    too_large = (rest + ulps).min(axis=1)
    # The constants share their low bits.
    biases = [b for b in np.unique(least % STEP) if (least + (b - least) % STEP < too_large).all()]
    if not biases:
        sys.exit(f"no table gives the results for {name}")
    bias = biases[0]
    constants = -((bias - least) // STEP)
    rows = [f"{{{a}, {b}, {c}}}," for a, b, c in zip(constants, slopes, curvatures, strict=True)]
    print(f"\ninline constexpr Table<{len(rows)}> {name} = {{{bias}, {{{{")
    for i in range(0, len(rows), 4):
        print("", *rows[i : i + 4])
    print("}}};")


def angles():
    """For each 2^-23 of a quadrant, an angle that the GPU's reduction truncates to it."""
    return ((FRACTIONS + 0.55) / 2**25 / float(np.float32(0.5 / np.pi))).astype(np.float32)


def main():
    driver = Driver.real()
    binade = 1 + FRACTIONS / 2**23
    two_binades = np.concatenate([binade, 2 * binade])
    print(f"// Printed by tests/gpu/fit_interpolators.py on an {driver.name()}.")
    print('#pragma once\n\n#include "emulator/isa/nvidia_functions.hpp"\n')
    print("namespace kcts::emu::nvidia {\n\n// clang-format off", end="")
    fit("kReciprocal", measure(driver, "rcp", binade), per_binade=128)
    fit("kReciprocalRoot", measure(driver, "rsqrt", two_binades))
    fit("kRoot", measure(driver, "sqrt", two_binades))
    fit("kPower", measure(driver, "ex2", binade) / 2)
    fit("kLogarithm", measure(driver, "lg2", 2 * binade), offset=1)
    fit("kSine", measure(driver, "sin", angles()))
    print("// clang-format on\n\n}  // namespace kcts::emu::nvidia")


if __name__ == "__main__":
    main()
