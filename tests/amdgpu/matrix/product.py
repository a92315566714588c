"""One matrix instruction with random operands, whose sums are exact."""

import numpy as np

from amdgpu.driver import lanes_of
from amdgpu.matrix.forms import factor_places, sum_places
from amdgpu.matrix.registers import codes_of, named, pack, unpack, values_of, width_of

# The first registers of the operands. The last has indices, or two scales.
SUMS, A, B, EXTRA = 8, 40, 48, 56
REGISTERS = 52


class Product:
    def __init__(self, chip, form, index_set=0):
        self.chip, self.form, self.lanes = chip, form, lanes_of(chip)
        self.index_set = index_set
        self.half = 0  # of RDNA3's 16-bit sums
        random = np.random.default_rng(form.lines * form.depth)
        most = 2 if width_of(form.sums) == 16 else 4
        # RDNA3 is exact only if no term is negative.
        least = 0 if chip == "gfx1100" and form.sums != "i32" else -most
        lines = (form.blocks, form.lines)
        self.a, self.b = random.integers(least, most + 1, (2, *lines, form.depth)).astype(float)
        self.c = random.integers(4 * least, 4 * most, (*lines, form.lines)).astype(float)
        fours = np.argsort(random.random((*lines, form.depth // 4, 4)))
        self.indices = np.sort(fours[..., :2]).reshape(*lines, -1)
        if form.is_sparse:
            self.a = self.a[..., : form.depth // 2]

    def dense_a(self):
        if not self.form.is_sparse:
            return self.a
        dense = np.zeros_like(self.b)
        places = np.arange(self.a.shape[-1]) // 2 * 4 + self.indices
        np.put_along_axis(dense, places, self.a, -1)
        return dense

    def expected(self):
        return self.dense_a() @ self.b.mT + self.c

    def in_lanes(self, matrix, name, is_b=False):
        depth = matrix.shape[-1]
        is_dense_b = is_b and self.form.is_sparse
        return matrix[factor_places(self.chip, self.lanes, self.form, name, depth, is_dense_b)]

    def has_spaced_sums(self):
        return self.chip == "gfx1100" and width_of(self.form.sums) == 16

    def registers(self):
        form = self.form
        sums = codes_of(self.c[sum_places(self.chip, self.lanes, form)], form.sums, self.chip)
        if self.has_spaced_sums():
            sums = np.stack([sums, 0 * sums + 0x1234][:: 1 - 2 * self.half], -1)
        given = {SUMS: pack(sums.reshape(self.lanes, -1), width_of(form.sums))}
        for first, matrix, name in ((A, self.a, form.a), (B, self.b, form.b)):
            codes = codes_of(self.in_lanes(matrix, name, first == B), name, self.chip)
            given[first] = pack(codes, width_of(name))
        if form.is_sparse:
            indices = self.in_lanes(self.indices, form.a)
            given[EXTRA] = pack(indices, 2) << 2 * indices.shape[1] * self.index_set
        return given

    def text(self, modifiers="", third=None):
        form, given = self.form, self.registers()
        d, a, b = (named(first, given[first].shape[1]) for first in (SUMS, A, B))
        third = third or (f"v{EXTRA}" if form.is_sparse else d)
        if form.a.startswith("iu") and "neg_lo" not in modifiers:
            modifiers += " neg_lo:[1,1,0]"
        return f"{form.opcode} {d}, {a}, {b}, {third} {modifiers} {form.modifiers}"

    def result(self, words):
        places = sum_places(self.chip, self.lanes, self.form)
        codes = unpack(words[:, :32], width_of(self.form.sums))
        if self.has_spaced_sums():
            assert (codes[:, 1 - self.half :: 2][:, : places[0].shape[1]] == 0x1234).all()
            codes = codes[:, self.half :: 2]
        d = np.full_like(self.c, np.nan)
        d[places] = values_of(codes[:, : places[0].shape[1]], self.form.sums, self.chip)
        return d
