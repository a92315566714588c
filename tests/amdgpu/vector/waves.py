"""Compares pieces of assembly with models of what they do to a whole wave."""

import numpy as np

from amdgpu.driver import lanes_of
from amdgpu.vector import kernels
from amdgpu.vector.kernels import IDLE


class Wave:
    """One wave's registers, as a model changes them. v[2] is v2, and v[10] is VCC."""

    def __init__(self, lanes):
        self.v = np.concatenate([np.zeros((2, len(lanes)), np.uint32), lanes.T])
        self.active = lanes[:, IDLE] == 0
        self.lane = np.arange(len(lanes))

    def write(self, where=True, **registers):
        values = {
            int(name[1:]): np.array(value).astype(np.uint32) for name, value in registers.items()
        }
        for number, value in values.items():
            self.v[number] = np.where(self.active & where, value, self.v[number])

    def fetch(self, number, sources, zeroes=False, reads_idle=False):
        """The values of other lanes, and which lanes are written. A source of -1 is no lane."""
        is_fed = (sources >= 0) & (self.active[sources] | reads_idle)
        return np.where(is_fed, self.v[number][sources], 0), is_fed | zeroes


def check(chip, models):
    """`models` has a function on a Wave for each piece of assembly."""
    wave = lanes_of(chip)
    before = kernels.random_lanes(len(models), 192)
    after = kernels.run(chip, list(models), before)
    for (text, model), given, found in zip(models.items(), before, after, strict=True):
        for first in range(0, len(given), wave):
            state = Wave(given[first : first + wave])
            model(state)
            np.testing.assert_array_equal(found[first : first + wave], state.v[2:].T, text)
