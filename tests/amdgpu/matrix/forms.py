"""The matrix instructions, and which element each lane holds, from the tables of AMD's manuals."""

from dataclasses import dataclass

import numpy as np

from amdgpu.matrix.registers import width_of

FP8_PAIRS = [(a, b) for a in ("fp8", "bf8") for b in ("fp8", "bf8")]
F8F6F4 = ["fp8", "bf8", "fp6", "bf6", "fp4"]


@dataclass(frozen=True)
class Form:
    opcode: str
    sums: str
    lines: int
    depth: int
    a: str
    b: str
    blocks: int = 1
    modifiers: str = ""

    @property
    def is_sparse(self):
        return self.opcode.startswith(("v_smfmac", "v_swmmac"))


def form(chip, unit, lines, depth, a, b=None, blocks=1, sums=None, ending=""):
    sums = sums or ("i32" if a.startswith("i") else "f64" if a == "f64" else "f32")
    types = f"{a}_{b}" if b else a
    joint = "" if chip == "gfx90a" else f"_{blocks}b_" if blocks > 1 else "_"
    opcode = f"v_{unit}_{sums}_{lines}x{lines}x{depth}{joint}{types}{ending}"
    return Form(opcode, sums, lines, depth, a, b or a, blocks)


def of_cdna(chip):
    def single(unit, depth, *types, **more):
        """`depth` is for 16 lines."""
        return [form(chip, unit, n, depth * 16 // n, *types, **more) for n in (16, 32)]

    def several(depth, name, **more):
        return [form(chip, "mfma", n, depth, name, blocks=64 // n, **more) for n in (4, 16, 32)]

    forms = [form(chip, "mfma", 16, 4, "f64"), form(chip, "mfma", 4, 4, "f64", blocks=4)]
    forms += several(1, "f32") + single("mfma", 4, "f32") + several(4, "i8")
    forms += several(4, "f16") + single("mfma", 16, "f16")
    ending = "_1k" if chip == "gfx90a" else ""
    forms += several(4, "bf16", ending=ending) + single("mfma", 16, "bf16", ending=ending)
    if chip == "gfx90a":
        return forms + several(2, "bf16") + single("mfma", 8, "bf16") + single("mfma", 16, "i8")
    for types in [("i8",), *FP8_PAIRS]:
        forms += single("mfma", 32, *types) + single("smfmac", 64, *types)
        forms += single("smfmac", 128, *types) if chip == "gfx950" else []
    forms += single("smfmac", 32, "f16") + single("smfmac", 32, "bf16")
    if chip == "gfx942":
        return forms + single("mfma", 8, "xf32")
    for name in ("f16", "bf16"):
        forms += single("mfma", 32, name) + single("smfmac", 64, name)
    return forms + single("mfma", 64, "i8") + of_f8f6f4("mfma")


def of_f8f6f4(unit):
    return [
        Form(f"v_{unit}_f32_{n}x{n}x{k}_f8f6f4", "f32", n, k, a, b, 1, f"cbsz:{i} blgp:{j}")
        for n, k in ((16, 128), (32, 64))
        for i, a in enumerate(F8F6F4)
        for j, b in enumerate(F8F6F4)
    ]


def of_rdna(chip):
    forms = []
    for unit, k in [("wmma", 16)] + [("swmmac", 32)] * (chip == "gfx1201"):
        forms += [form(chip, unit, 16, k, name) for name in ("f16", "bf16", "iu8", "iu4")]
        forms += [form(chip, unit, 16, k, name, sums=name) for name in ("f16", "bf16")]
        if chip == "gfx1201":
            forms += [form(chip, unit, 16, k, *pair) for pair in FP8_PAIRS]
            forms += [form(chip, unit, 16, 2 * k, "iu4")]
    return forms


def factor_places(chip, lanes, form, name, depth, is_dense_b=False):
    """The block, line and k of each item of each lane."""
    width = width_of(name)
    items = depth if chip == "gfx1100" else depth * form.lines * form.blocks // lanes
    lane, item = np.indices((lanes, items))
    block, part = lane // form.lines % form.blocks, lane // (form.lines * form.blocks)
    if chip == "gfx1100":
        k = item
    elif chip == "gfx1201" and width == 16:
        run = 8 if is_dense_b else 4
        k = item // run * 2 * run + part * run + item % run
    elif width >= 8 and items * width == 256:
        k = item // (items // 2) * depth // 2 + part * items // 2 + item % (items // 2)
    else:
        k = part * items + item
    return block, lane % form.lines, k


def sum_places(chip, lanes, form):
    """The block, row and column of each item of each lane."""
    n = form.lines
    lane, item = np.indices((lanes, form.blocks * n * n // lanes))
    group = lane // n
    if chip == "gfx1100":
        block, row = 0 * lane, 2 * item + group
    elif chip == "gfx1201":
        block, row = 0 * lane, 8 * group + item
    elif form.sums == "f64":
        block, row = (group % 4, lane // 16) if n == 4 else (0 * lane, 4 * item + group)
    elif n == 4:
        block, row = group, item
    else:
        block, row = item // (n * n // 64), item // 4 * 8 % 32 * (n == 32) + 4 * group + item % 4
    return block, row, lane % n
